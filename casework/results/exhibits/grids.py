"""Where models fail: case by case, and check by check."""

from collections import defaultdict
from collections.abc import Sequence

from casework.models import Case
from casework.results import figures
from casework.results.exhibits import cells
from casework.results.figures import DECIDED, Outcome
from casework.results.selection import Selection, Setup
from civi.exhibits.charts.rows import dots
from civi.exhibits.entries import Entry, of_share
from civi.exhibits.exhibit import Exhibit
from civi.formatting import decimal, percent
from civi.grouping import grouped
from civi.statistics.proportions import share
from civi.text import counted


def case_grid(selection: Selection) -> Exhibit:
    title, setups = "Models by cases", selection.setups
    if not setups or not selection.cases:
        return Exhibit(title, cells.NOTHING_DECIDED)
    by_case = [grouped(setup.outcomes, lambda outcome: outcome.code) for setup in setups]
    rates = [figures.case_rates(setup.outcomes) for setup in selection.ranked]
    means = {code: figures.mean(own.get(code) for own in rates) for code in selection.cases}
    rows = [
        [
            Entry(code, url=selection.attempts_url(case=code), note=case.title if case.title != code else ""),
            of_share(means[code], selection.attempts_url(*selection.ranked, case=code, status=DECIDED)),
            *(_status(selection, setup, own[code]) for setup, own in zip(setups, by_case, strict=True)),
        ]
        for code, case in sorted(selection.cases.items(), key=lambda item: _hardest_first(means[item[0]]))
    ]
    known = [mean for mean in means.values() if mean is not None]
    finding = f"Of {counted(len(known), 'decided case')}, the ranked models never passed {known.count(0):,} "
    finding += f"and always passed {known.count(1):,}."
    shown, shortened = cells.shortened(selection, rows)
    return Exhibit(
        title,
        finding if known else cells.no_finding(selection),
        ["Case", "Mean over ranked models", *(setup.name for setup in setups)],
        shown,
        notes=["The hardest cases come first.", *cells.pooled(selection), *shortened],
    )


def _hardest_first(mean: float | None) -> float:
    return 2 if mean is None else mean


def _status(selection: Selection, setup: Setup, outcomes: Sequence[Outcome]) -> Entry:
    url, rate = selection.attempts_url(setup, case=outcomes[0].code), figures.pass_rate(outcomes)
    if len(outcomes) == 1:
        url = selection.attempt_url(outcomes[0]) or url
        return Entry("✓ " * outcomes[0].passed + outcomes[0].status_in_words, url=url)
    note = f"{len(outcomes) - rate.n} undecided" if 0 < rate.n < len(outcomes) else ""
    return Entry("✓ " * (0 < rate.k == rate.n) + f"{rate.k} of {rate.n}" if rate.n else "Undecided", url=url, note=note)


def check_grid(selection: Selection) -> Exhibit:
    title, setups = "Checks by models", selection.setups
    # Every analysis case has the same checks, and a family of only a few wordings.
    by_family = selection.kind == Case.Kind.OFFICE
    found: dict[tuple[str, str, bool], dict[Setup, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for setup in setups:
        for outcome in figures.decided(setup.outcomes):
            for name, required, passed in outcome.checks:
                if passed is not None:
                    found[outcome.family if by_family else "", name, required][setup].append(passed)
    if not found:
        return Exhibit(title, cells.NOTHING_DECIDED)
    rows = []
    for (family, name, required), results in sorted(found.items()):
        filters = {"check": name, "status": DECIDED} | ({"family": family} if by_family else {})
        entries = {}
        for setup in setups:
            own = results[setup]
            url = selection.attempts_url(setup, **filters, result="passed" if all(own) else "failed")
            entries[setup] = Entry(share(sum(own), len(own)), percent, n=len(own), url=url if own else "")
        mean = figures.mean(entries[setup].number for setup in selection.ranked)
        url = selection.attempts_url(*selection.ranked, **filters, result="passed" if mean == 1 else "failed")
        label = Entry(name, note=", ".join(filter(None, [family, "optional" * (not required)])))
        rows.append([label, of_share(mean, url), *entries.values()])
    rows.sort(key=lambda row: _hardest_first(row[1].number))
    hardest, mean_passed = rows[0][:2]
    finding = f"No check passed less often than “{hardest.text}”{f' ({hardest.note})' if hardest.note else ''}: "
    finding += f"{mean_passed.text} of the time, as a mean over ranked models."
    shown, shortened = cells.shortened(selection, rows)
    notes = [
        f"Each is the share of decided attempts that passed the check, over {'a family’s' if by_family else 'all'}"
        " cases. It links to those that failed, if any did. An incomplete or malformed attempt fails every check.",
        *cells.pooled(selection),
        *shortened,
    ]
    columns = ["Check", "Mean over ranked models", *(setup.name for setup in setups)]
    return Exhibit(
        title, cells.no_finding(selection) if mean_passed.value is None else finding, columns, shown, notes=notes
    )


def compounding(selection: Selection) -> Exhibit:
    title, rows = "Checks passed and cases passed", {}
    for setup in selection.setups:
        if (p := (rate := figures.check_rate(setup.outcomes)).value) is not None:
            url = selection.attempts_url(setup, status=DECIDED)
            lengths = [len(one.required_checks) for one in figures.decided(setup.outcomes) if one.required_checks]
            rows[setup] = [
                cells.of_setup(selection, setup),
                Entry(p, percent, n=rate.n, url=url),
                cells.of_pass_rate(selection, setup.outcomes, setup),
                Entry(figures.mean(lengths), lambda n: decimal(n, 1), url=url),
                of_share(figures.mean(p**n for n in lengths), url),
            ]
    if not rows:
        return Exhibit(title, cells.NOTHING_DECIDED)
    finding = cells.no_finding(selection)
    if leader := next((setup for setup in selection.ranked if setup in rows), None):
        finding = (
            f"{leader.name} passed {rows[leader][1].text} of required checks, and {rows[leader][2].text} of cases."
        )
    columns = ["Model", "Checks passed (p)", "Cases passed", "Checks per case (n)", "pⁿ (an illustration)"]
    notes = [
        "pⁿ is an illustration, not a fit. It is the pass rate that would follow if every check passed independently "
        "with chance p, as a mean over the cases’ own n. Real checks differ in difficulty and depend on each other.",
        "Both shares are of decided attempts. An incomplete or malformed one fails every check.",
    ]
    chart = dots(list(rows.values()), {"Checks passed": 1, "Cases passed": 2}, "Share passed")
    return Exhibit(title, finding, columns, list(rows.values()), chart=chart, notes=notes)
