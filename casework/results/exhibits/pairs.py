"""Runs set against each other case by case: two models, and the repeats of one."""

from dataclasses import replace
from itertools import combinations

from casework.results import figures
from casework.results.exhibits import cells
from casework.results.figures import DECIDED
from casework.results.selection import Selection, Setup
from civi.exhibits.charts.rows import dots
from civi.exhibits.entries import Entry, of_count, of_points, of_share, p_value
from civi.exhibits.exhibit import Exhibit
from civi.formatting import percent
from civi.statistics.comparisons import PairedDifference, holm
from civi.text import counted

_MOST_CHARTED = 21
_SIGNIFICANCE = 0.05


def compared_pairs(selection: Selection) -> list[tuple[Setup, Setup, PairedDifference, float | None]]:
    """Each two ranked setups that share a decided case, their difference, and its p-value with Holm's correction."""
    families = {code: case.family for code, case in selection.cases.items()}
    rates = selection.loaded(_rates)
    pairs = [
        (first, second, difference)
        for first, second in combinations(selection.ranked, 2)
        if (difference := figures.paired_difference(rates[first], rates[second], families, selection.kind))
    ]
    adjusted = holm([difference.p_value for *_, difference in pairs])
    return [(*pair, p) for pair, p in zip(pairs, adjusted, strict=True)]


def _rates(selection: Selection) -> dict[Setup, dict[str, float]]:
    return {setup: figures.case_rates(setup.outcomes) for setup in selection.ranked}


def comparisons(selection: Selection) -> Exhibit:
    title = "Paired comparisons"
    if not (pairs := compared_pairs(selection)):
        return Exhibit(title, "A comparison needs two models with decided attempts at the same cases.")
    rows, rates, adjusted = [], selection.loaded(_rates), [p for *_, p in pairs]

    def paired_url(first: Setup, second: Setup, *listed: Setup, **filters: str) -> str:
        return selection.attempts_url(*listed, first=first.ids[0], second=second.ids[0], status=DECIDED, **filters)

    for first, second, found, p in pairs:
        common, both = rates[first].keys() & rates[second], paired_url(first, second, first, second)
        sides = [(first, second), (second, first)]
        rows.append(
            [
                Entry(f"{first.name} against {second.name}"),
                of_count(found.n, both),
                *(of_share(figures.mean(map(rates[a].get, common)), paired_url(a, b, a)) for a, b in sides),
                of_points(found.difference, found.interval, both),
                Entry(p, p_value, url=both if p is not None else ""),
                *(
                    of_count(sum(rates[a][code] > rates[b][code] for code in common), paired_url(a, b, a, b, ahead="1"))
                    for a, b in sides
                ),
            ]
        )
    clear, tested = sum(p is not None and p < _SIGNIFICANCE for p in adjusted), len(adjusted) - adjusted.count(None)
    finding = f"Of {counted(tested, 'pair')}, {counted(clear, 'differs', 'differ')} by more than chance would explain."
    sized = [[row[0], replace(row[4], n=int(row[1].number or 0))] for row in rows]
    axis = "First minus second in points, with 95% interval"
    rows_shown, shortened = cells.shortened(selection, rows)
    return Exhibit(
        title,
        finding
        if tested
        else f"The common cases are of one {selection.cluster[0]}, so no difference can be told from chance.",
        [
            "Pair",
            "Common cases",
            "First",
            "Second",
            "Difference (points)",
            "p",
            "First did better",
            "Second did better",
        ],
        rows_shown,
        chart=dots(sized, {"Difference": 1}, axis, ("", of_points(0))) if len(rows) <= _MOST_CHARTED else None,
        notes=[
            "Each pair is on the cases that both have decided. A repeated case counts once, at its share of passes.",
            f"{cells.intervals(selection)} The p-values are from a t test clustered by {selection.cluster[0]}. "
            "They have Holm’s correction; the intervals do not.",
            *cells.pooled(selection),
            *shortened,
        ],
    )


def repeats(selection: Selection) -> Exhibit:
    title, rows = "Passing in every repeat", {}
    for setup in selection.setups:
        if len(setup.runs) > 1 and (cases := figures.passing_cases(setup.outcomes))["all"]:
            codes, url = {one.code for one in cases["all"]}, selection.attempts_url(setup, repeats="decided")
            rows[setup] = [
                Entry(setup.name, url=selection.attempts_url(setup), note="built in" * setup.built_in),
                of_count(len(setup.runs), url),
                of_count(len(codes), url),
                cells.of_pass_rate(selection, cases["all"], setup, repeats="all"),
                cells.of_pass_rate(selection, setup.on(codes), setup, repeats="decided"),
                cells.of_pass_rate(selection, cases["any"], setup, repeats="any"),
            ]
    if not rows:
        return Exhibit(title, "No case is decided in several repeats yet. Run a model with repeats to see this.")
    finding = cells.ONLY_BUILT_IN
    if leader := next((setup for setup in rows if not setup.built_in), None):
        _, times, _, always, once, _ = rows[leader]
        finding = f"{leader.name} passed {percent(always.number)} of cases in all {times.text} repeats, "
        finding += f"and {percent(once.number)} in a single attempt."
    columns = ["Model", "Repeats (K)", "Cases", "Passed in all K", "Passed in one attempt", "Passed in any"]
    chart = dots(list(rows.values()), {name: at for at, name in enumerate(columns) if at > 2}, cells.AXIS)
    note = "Each row is on the cases that all its repeats have decided. Rows with different K do not compare."
    return Exhibit(title, finding, columns, list(rows.values()), chart=chart, notes=[note, cells.intervals(selection)])
