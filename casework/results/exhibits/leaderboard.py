"""Which model passes the most cases: over all, run by run, and within scopes and functions."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from casework.models import Case, CaseRun
from casework.results import figures
from casework.results.exhibits import cells, people
from casework.results.figures import DECIDED, STATUSES, Outcome
from casework.results.people import People
from casework.results.selection import Selection, Setup, run_name
from civi.exhibits.charts.rows import dots
from civi.exhibits.entries import Action, Entry, of_count, of_share, padded
from civi.exhibits.exhibit import Exhibit
from civi.exhibits.phrases import gap, listed
from civi.formatting import decimal, duration, money, percent
from civi.grouping import grouped
from civi.text import counted

_STATUS_COLUMNS = list(map(figures.in_words, STATUSES))
_SPENT: dict[str, tuple[str, Callable[[Any], str]]] = {
    "Cost per attempt": ("cost", money),
    "Time per attempt": ("seconds", duration),
    "Tool calls per attempt": ("tool_calls", lambda calls: decimal(calls, 1)),
}


def leaderboard(selection: Selection) -> Exhibit:
    title, ranked = "Leaderboard", selection.ranked
    if not selection.setups or not selection.cases:
        return Exhibit(title, cells.NOTHING_DECIDED)
    rates = [figures.pass_rate(setup.outcomes).value for setup in ranked]
    ranks = {setup: rates.index(rate) + 1 for setup, rate in zip(ranked, rates, strict=True)}
    scored = selection.kind == Case.Kind.ANALYSIS
    # Analysis has no manual checks, and its mean score needs the room.
    shown = [status for status in STATUSES if not (scored and status == "awaiting_review")]
    rows = [
        [
            cells.of_setup(selection, setup),
            of_count(ranks.get(setup), selection.attempts_url(setup, status=DECIDED)),
            cells.of_pass_rate(selection, setup.outcomes, setup),
            *([cells.of_mean_score(selection, setup.outcomes, setup)] if scored else []),
            *_counts(selection, setup, shown),
            *spending(setup.outcomes, selection.attempts_url(setup)),
        ]
        for setup in selection.setups
    ]
    columns = ["Model", "Rank", "Pass rate", *["Mean score"] * scored, *map(figures.in_words, shown), *_SPENT]
    mean = [Entry("Mean over ranked models"), Entry(""), of_share(figures.mean(rates), selection.attempts_url(*ranked))]
    notes = [
        f"{cells.DENOMINATOR} Unscored includes what is not yet worked or graded. {cells.intervals(selection)}",
        "Equal rates share a rank, and a higher rank may be chance: see the paired comparisons.",
        "Built-in agents have no rank, nor has a model with under half as many decided cases as the fullest.",
        "Cost, time and tool calls are means over finished attempts. Cost is as providers reported it, and no invoice.",
    ]
    chart = dots(rows, {"Pass rate": 2}, cells.AXIS) if any(row[2].n for row in rows) else None
    totals = [padded(mean, len(columns))] * (len(ranked) > 1)
    if selection.people:
        totals += [_of_people(selection, group, shown) for group in selection.people]
        notes.append("People have no rank, and each of their cases counts once. The next table matches them to models.")
    return Exhibit(title, _leaders(selection, ranks), columns, rows, totals, chart, notes)


def _of_people(selection: Selection, group: People, shown: Sequence[str]) -> list[Entry]:
    standing, statuses = group.standing, [outcome.status for outcome in group.outcomes]
    return [
        people.name_of(selection, group),
        Entry(""),
        Entry(standing.pass_rate, percent, standing.interval),
        *[Entry("")] * (selection.kind == Case.Kind.ANALYSIS),
        *(of_count(statuses.count(status)) for status in shown),
        *(Entry(standing.seconds if name == "seconds" else None, show) for name, show in _SPENT.values()),
    ]


def _leaders(selection: Selection, ranks: dict[Setup, int]) -> str:
    if not (best := [setup for setup, rank in ranks.items() if rank == 1]):
        return cells.no_finding(selection)
    rate = figures.pass_rate(best[0].outcomes)
    if len(best) > 1:
        return f"{listed(setup.name for setup in best)} share the highest pass rate, {percent(rate.value)}."
    said = f"{best[0].name} passed {rate.k:,} of {counted(rate.n, 'decided attempt')} ({percent(rate.value)})"
    return said + (f", the highest rate of {len(ranks)} ranked here." if len(ranks) > 1 else ".")


def _counts(selection: Selection, setup: Setup, shown: Sequence[str] = STATUSES) -> list[Entry]:
    statuses = [outcome.status for outcome in setup.outcomes]
    return [of_count(statuses.count(status), selection.attempts_url(setup, status=status)) for status in shown]


def spending(outcomes: Sequence[Outcome], url: str) -> list[Entry]:
    """Mean cost, time and tool calls."""
    finished, entries = [outcome for outcome in outcomes if outcome.finished], []
    for name, show in _SPENT.values():
        known = [amount for outcome in finished if (amount := getattr(outcome, name)) is not None]
        note = f"known for {len(known):,} of {len(finished):,}" if 0 < len(known) < len(finished) else ""
        total = {"total": Entry(sum(known), lambda cost: f"{money(cost)} in all")} if known and name == "cost" else {}
        entries.append(Entry(figures.mean(known), show, url=url if known else "", note=note, extras=total))
    return entries


def all_runs(selection: Selection) -> Exhibit:
    title, columns = "All runs", ["Run", "Pass rate", *_STATUS_COLUMNS]

    def name(run: CaseRun) -> Entry:
        url = selection.release.study.url("case-results:hide-run", run.pk)
        fields = {"hidden": "no" if run.hidden else "yes", "scope": selection.query.get("scope", "")}
        action = Action("Show" if run.hidden else "Hide", url, fields)
        return Entry(
            run_name(run), url=selection.attempts_url(run=run.pk), note="hidden" * run.hidden, actions=[action]
        )

    singly = [Setup("", [run], selection.outcomes(run)) for setup in selection.setups for run in setup.runs]
    rows = [
        [name(one.runs[0]), cells.of_pass_rate(selection, one.outcomes, one), *_counts(selection, one)]
        for one in singly
    ]
    rows += [padded([name(run)], len(columns)) for run in selection.hidden_runs]
    if not rows:
        return Exhibit(title, cells.NOTHING_DECIDED)
    finding = f"{counted(len(singly), 'run is', 'runs are')} in these results, with each repeat on its own row."
    note = "Hiding a trial or a mistaken run deletes nothing: exports and bundles still hold its attempts."
    return Exhibit(title, finding, columns, rows, notes=[f"{cells.intervals(selection)} {note}"])


def by_scope(selection: Selection) -> Exhibit:
    title = "Pass rate by scope"
    if not selection.scopes:
        return Exhibit(title, "No scope is named yet. Name one, such as a public subset, to set it beside the whole.")
    parts = [
        (scope.name if scope else "All cases", replace(selection, scope=scope)) for scope in [None, *selection.scopes]
    ]
    exhibit = _by_part(title, "Scope", parts[0][1], [(label, part, set(part.cases), {}) for label, part in parts])
    return replace(exhibit, basis=parts[0][1].basis)


def by_function(selection: Selection) -> Exhibit:
    title = "Pass rate by function"
    groups = grouped(selection.cases, lambda code: selection.cases[code].function)
    if len(groups) < 2:
        return Exhibit(title, "These cases are all of one function.")
    parts = [(name or "None given", selection, set(groups[name]), {"function": name}) for name in sorted(groups)]
    return _by_part(title, "Function", selection, parts)


def _by_part(
    title: str, noun: str, whole: Selection, parts: list[tuple[str, Selection, set[str], dict[str, str]]]
) -> Exhibit:
    if not any(setup.decided_cases for setup in whole.setups):
        return Exhibit(title, cells.NOTHING_DECIDED)
    rows = [
        [
            Entry(label),
            of_count(len(codes), part.attempts_url(**filters)),
            *(cells.of_pass_rate(part, setup.on(codes), setup, **filters) for setup in whole.setups),
        ]
        for label, part, codes, filters in parts
    ]
    finding = cells.ONLY_BUILT_IN
    if whole.ranked:
        rates = [row[2].number for row in rows if row[2].number is not None]
        finding = f"From one {noun.lower()} to another, the pass rate of {whole.ranked[0].name} differs by up to "
        finding += f"{gap(max(rates) - min(rates))}."
    notes = [cells.DENOMINATOR, f"{cells.intervals(whole)} They need two {whole.cluster[1]}.", *cells.pooled(whole)]
    return Exhibit(title, finding, [noun, "Cases", *(setup.name for setup in whole.setups)], rows, notes=notes)
