"""What search adds, and when models choose to use it."""

from dataclasses import replace

from civi.exhibits.charts.rows import dots
from civi.exhibits.entries import Entry, of_points, of_rate, of_share
from civi.exhibits.exhibit import Exhibit
from civi.exhibits.phrases import gap, listed
from civi.formatting import percent
from civi.text import counted
from evaluation.measures import metrics
from evaluation.measures.facts import RunFacts
from evaluation.models import Run
from evaluation.results import run_groups
from evaluation.results._warnings import THRESHOLD, over_pages
from evaluation.results.exhibit import of_run
from evaluation.results.exhibits.wording import ACCURACY_AXIS, EQUAL_WEIGHT, NO_AGENTIC, NO_ANSWERS, UNREPORTED, WILSON
from evaluation.results.scope import Scope

AGENTIC, NATIVE = Run.Condition.AGENTIC, Run.Condition.NATIVE
CLOSED_BOOK, RAG = Run.Condition.CLOSED_BOOK, Run.Condition.RAG
BASELINES = {CLOSED_BOOK: "closed book", RAG: "RAG"}
_SEARCHES = {AGENTIC: ("Agentic", "agentic search"), NATIVE: ("Provider’s search", "a provider’s own search")}
"""As a heading and a sentence name each."""


def conditions(scope: Scope) -> Exhibit:
    title, own_runs = "Search against closed book and RAG", _runs_by_row(scope)
    if not metrics.tally(leads := list(own_runs), scope.mask, "scored"):
        return Exhibit(title, NO_ANSWERS)
    searches = [name for name in _SEARCHES if any(name in own for own in own_runs.values())] or [AGENTIC]
    shown = [*searches, *BASELINES]
    gains = [
        (search, baseline)
        for search in searches
        for baseline in BASELINES
        if search == AGENTIC or any(search in own and baseline in own for own in own_runs.values())
    ]
    rows = {
        lead: [
            of_run(scope, lead),
            *[_accuracy(scope, own.get(condition), lead) for condition in shown],
            *[_gain(scope, own.get(search), own.get(baseline)) for search, baseline in gains],
        ]
        for lead, own in own_runs.items()
    }
    models = run_groups.one_per_model(run_groups.counted(leads, scope.mask))
    means, clauses = [], {search: list[str]() for search in searches}
    for at, used in enumerate([*([condition] for condition in shown), *map(list, gains)], 1):
        behind = {lead: [own_runs[lead][name] for name in used if name in own_runs[lead]] for lead in models}
        usable = [lead for lead, own in behind.items() if not _barely_started(scope, lead, own)]
        known = [value for lead in usable if (value := rows[lead][at].number) is not None]
        url = scope.answers(run for lead in usable for run in behind[lead]) if known else ""
        note = f"{len(known)} of {len(models)} models" if 0 < len(known) < len(models) else ""
        means.append(Entry(mean := metrics.mean(known), rows[leads[0]][at].show, url=url, note=note))
        if len(used) > 1 and mean is not None:
            words = f"{'above' if mean >= 0 else 'below'} {BASELINES[used[1]]}"
            clauses[used[0]].append(f"{gap(mean)} {words} ({counted(len(known), 'model')})")
    findings = [f"{_SEARCHES[search][1]} scores {listed(own)}" for search, own in clauses.items() if own]
    series = {str(condition.label): at for at, condition in enumerate(shown, 1)}
    return Exhibit(
        title,
        f"On average, {'; '.join(findings)}."
        if findings
        else "No model has answered both with and without search yet, so there is nothing to set side by side.",
        ["Model", *series, *(f"{_SEARCHES[search][0]} minus {BASELINES[other]} (points)" for search, other in gains)],
        list(rows.values()),
        [[Entry("Mean over models"), *means]],
        dots(list(rows.values()), series, ACCURACY_AXIS),
        [f"{WILSON} Differences are on common questions, with intervals clustered by page.", EQUAL_WEIGHT],
        list(dict.fromkeys(run for own in own_runs.values() for run in own.values())),
    )


def _runs_by_row(scope: Scope) -> dict[RunFacts, dict[str, RunFacts]]:
    """The run that heads each row, with its model's run in each condition."""
    rows: dict[RunFacts, dict[str, RunFacts]] = {}

    def add_row(lead: RunFacts) -> None:
        others = [name for name in (NATIVE, *BASELINES) if name != lead.run.condition]
        found = {str(name): run_groups.counterpart(lead, name, scope.runs) for name in others}
        rows[lead] = {lead.run.condition: lead} | {name: run for name, run in found.items() if run}

    for run in scope.agentic:
        if run.scored and all(own.get(NATIVE) is not run for own in rows.values()):
            add_row(run)
    for condition in BASELINES:
        shown = {lead.run.model for lead in rows}
        for run in run_groups.fullest(scope.runs_in(condition)):
            if run.scored and run.run.model not in shown:
                add_row(run)
    return rows


def _barely_started(scope: Scope, lead: RunFacts, runs: list[RunFacts]) -> bool:
    return any(run is not lead and metrics.barely_started(run, scope.mask) for run in runs)


def _accuracy(scope: Scope, run: RunFacts | None, lead: RunFacts) -> Entry:
    if run is None:
        return of_share(None)
    notes = [] if run is lead else [of_run(scope, run).note, _mismatch(lead, run)]
    notes += ["barely started, so not in the mean"] * _barely_started(scope, lead, [run])
    entry = of_rate(metrics.accuracy(run, scope.mask), scope.answers([run]), with_n=True)
    return over_pages(replace(entry, note=", ".join(filter(None, notes))), scope, [run], scope.mask)


def _mismatch(run: RunFacts, other: RunFacts) -> str:
    return "" if run_groups.asked_alike(run.run, other.run) else "other settings"


def _gain(scope: Scope, agentic: RunFacts | None, other: RunFacts | None) -> Entry:
    if agentic and other and (found := metrics.difference(agentic, other, scope.mask)):
        url = scope.url("dashboards:compare", first=agentic.run.pk, second=other.run.pk)
        return over_pages(
            of_points(found.difference, found.interval, url), scope, [other], scope.mask & agentic["scored"]
        )
    return of_points(None)


def search_rates(scope: Scope) -> Exhibit:
    title, runs, levels = "How often models search", scope.agentic, scope.parts("level")
    rates = {
        run: value
        for run in filter(scope.counts, runs)
        if (value := metrics.search_rate(run, scope.mask).value) is not None
    }
    silent = [run.name for run in runs if metrics.tally([run], scope.mask, "search_unknown")]
    unknown = [f"No search rate is known for {listed(silent)}, as not every answer reports it."] if silent else []
    if not rates:
        return Exhibit(title, unknown[0] if silent else NO_AGENTIC)
    rows = [
        [
            of_run(scope, run),
            *[
                over_pages(
                    of_rate(
                        metrics.search_rate(run, mask),
                        scope.answers([run], behaviour="searched", **filters),
                        with_n=True,
                    ),
                    scope,
                    [run],
                    mask,
                )
                for _, mask, filters in [scope.whole, *levels]
            ],
        ]
        for run in runs
    ]
    least, most = min(rates, key=rates.__getitem__), max(rates, key=rates.__getitem__)
    finding = f"{most.name} searches on {percent(rates[most])} of questions"
    series = {level.label: at for at, level in enumerate(levels, 2)}
    return Exhibit(
        title,
        f"{finding}." if least is most else f"{finding}, and {least.name} on {percent(rates[least])}.",
        ["Model", "Overall", *series],
        rows,
        chart=dots(rows, series, "Share of answers with at least one search, with 95% interval"),
        notes=[WILSON, *unknown],
        runs=runs,
    )


def skipping(scope: Scope) -> Exhibit:
    title, rows, used = "Do models skip search on the right questions?", {}, list(scope.agentic)
    if not metrics.tally(used, scope.mask, "scored"):
        return Exhibit(title, NO_AGENTIC)
    for run in scope.agentic:
        url, whole_set = scope.answers([run], behaviour="not_searched"), of_share(None)
        without = of_rate(metrics.no_search_accuracy(run, scope.mask), url, with_n=True)
        without = over_pages(without, scope, [run], scope.mask & run["not_searched"])
        if without.value is None and metrics.search_rate(run, scope.mask).n:
            without = replace(without, note="searches on ≥ 99%")
        elif metrics.tally([run], scope.mask, "search_unknown"):
            without = replace(without, note=UNREPORTED)
        if closed_book := run_groups.counterpart(run, CLOSED_BOOK, scope.runs):
            used.append(closed_book)
            rate = metrics.accuracy(closed_book, run["asked"] & scope.mask)
            behind = scope.answers([closed_book], asked=run.run.pk)
            whole_set = replace(of_rate(rate, behind, with_n=True), note=_mismatch(run, closed_book))
        delta_skip = of_points(metrics.delta_skip(run, closed_book, scope.mask), url=url)
        rows[run] = [of_run(scope, run), without, whole_set, delta_skip]
    deltas = [delta for run in scope.models(rows) if (delta := rows[run][3].number) is not None]
    return Exhibit(
        title,
        f"Of {counted(len(deltas), 'model')} with a Δskip, "
        f"{counted(sum(delta > 0 for delta in deltas), 'skips', 'skip')} search on questions that are easier than most."
        if deltas
        else "Δskip needs a model that sometimes answers without searching, and its closed-book run.",
        ["Model", "Selective no-search accuracy", "Closed-book accuracy", "Δskip (points)"],
        list(rows.values()),
        notes=[
            "Δskip is accuracy where the model chose not to search, minus its closed-book accuracy on the whole set.",
            f"It is not defined where either run is barely started: {THRESHOLD}.",
            WILSON,
        ],
        runs=list(dict.fromkeys(used)),
    )
