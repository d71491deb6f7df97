"""Accuracy by level, country, language and function of government."""

from dataclasses import replace

from civi.exhibits.charts.planes import slopes
from civi.exhibits.charts.rows import dots, heat_map
from civi.exhibits.entries import Entry, of_count, of_points, of_range, of_rate, of_share, padded
from civi.exhibits.exhibit import Exhibit
from civi.exhibits.phrases import gap
from civi.formatting import percent
from civi.strata import Level
from evaluation.measures import metrics
from evaluation.measures.facts import RunFacts
from evaluation.results import run_groups
from evaluation.results._warnings import over_pages
from evaluation.results.exhibit import of_run
from evaluation.results.exhibits.wording import ACCURACY_AXIS, EQUAL_WEIGHT, NO_ANSWERS, NO_LANGUAGES, WILSON
from evaluation.results.scope import Part, Scope

MEAN_INTERVAL = "A mean’s interval is for these models on other pages: a 95% t interval, clustered by page."
_NOT_TRANSLATIONS = "Each language has its own questions, so a gap may come from their places or subjects instead."


def _mean_accuracy(scope: Scope, part: Part, runs: list[RunFacts]) -> Entry:
    models, runs = len(runs), run_groups.counted(runs, part.mask)
    rates = [metrics.accuracy(run, part.mask) for run in runs]
    mean, answered = metrics.mean(rate.value for rate in rates), sum(rate.n > 0 for rate in rates)
    if mean is None:
        return of_share(None)
    note = f"{answered} of {models} models" if answered < models else ""
    interval = metrics.mean_accuracy_interval(runs, part.mask)
    entry = Entry(mean, percent, interval, max(rate.n for rate in rates), scope.answers(runs, **part.filters), note)
    return over_pages(entry, scope, runs, part.mask)


def _extremes(labels: list[str], means: list[Entry]) -> str:
    known = {label: mean.number for label, mean in zip(labels, means, strict=True) if mean.number is not None}
    best, worst = max(known, key=known.__getitem__), min(known, key=known.__getitem__)
    if best == worst:
        return f"Mean accuracy is {percent(known[best])} ({best if len(known) == 1 else 'the same throughout'})."
    return (
        f"Mean accuracy runs from {percent(known[best])} ({best}) down to {percent(known[worst])} ({worst}), "
        f"a gap of {gap(known[best] - known[worst])}."
    )


def _by_model(scope: Scope, axis: str) -> Exhibit:
    title, runs, parts = f"Accuracy by {axis}", scope.headline, scope.parts(axis)
    models = scope.models(runs)
    if not metrics.tally(models, scope.mask, "scored"):
        return Exhibit(title, NO_ANSWERS)

    def accuracy(run: RunFacts, part: Part) -> Entry:
        entry = of_rate(metrics.accuracy(run, part.mask), scope.answers([run], **part.filters), with_n=True)
        return over_pages(entry, scope, [run], part.mask)

    labels, means = [part.label for part in parts], [_mean_accuracy(scope, part, models) for part in parts]
    charted = [[Entry(label), mean] for label, mean in zip(labels, means, strict=True)]
    return Exhibit(
        title,
        _extremes(labels, means),
        ["Model", *labels],
        [[of_run(scope, run), *(accuracy(run, part) for part in parts)] for run in runs],
        [
            [Entry("Mean over models"), *means],
            [Entry("Spread, best minus worst (points)"), *(_spread(scope, part, models) for part in parts)],
            [Entry("Questions"), *(_size(scope, part, models) for part in parts)],
        ],
        dots(charted, {"Mean": 1}, "Mean accuracy over models, with 95% interval"),
        [WILSON, EQUAL_WEIGHT, MEAN_INTERVAL],
        runs,
    )


def _spread(scope: Scope, part: Part, runs: list[RunFacts]) -> Entry:
    runs = run_groups.counted(runs, part.mask)
    values = {run: value for run in runs if (value := metrics.accuracy(run, part.mask).value) is not None}
    if len(values) < 2:
        return of_range(None)
    worst, *_, best = sorted(values, key=values.__getitem__)
    url = scope.url("dashboards:compare", first=best.run.pk, second=worst.run.pk, **part.filters)
    return of_range(values[best] - values[worst], url)


def _size(scope: Scope, part: Part, runs: list[RunFacts]) -> Entry:
    """The questions put to the run that was put most of them."""
    widest = max(runs, key=lambda run: metrics.count(run["asked"] & part.mask))
    url = scope.answers([widest], outcome=["scored", "unscored"], **part.filters)
    return of_count(metrics.count(widest["asked"] & part.mask), url)


def by_level(scope: Scope) -> Exhibit:
    exhibit = _by_model(scope, "level")
    if not exhibit.rows:
        return exhibit
    (means, *totals), labels = exhibit.totals, exhibit.columns[1:]
    chart = slopes(exhibit.rows, labels, means, ACCURACY_AXIS)
    if not {Level.FEDERAL, Level.LOCAL} <= {part.filters["level"] for part in scope.parts("level")}:
        return replace(exhibit, chart=chart)
    of_all = scope.answers(scope.models(scope.headline))
    *rows, means = [
        [*row, of_points(metrics.minus(row[-1].number, row[1].number), url=row[0].url or of_all)]
        for row in [*exhibit.rows, means]
    ]
    columns = [*exhibit.columns, f"{labels[0]} to {labels[-1].lower()} (points)"]
    totals = [means, *(padded(row, len(columns)) for row in totals)]
    return replace(exhibit, columns=columns, rows=rows, totals=totals, chart=chart)


def by_country(scope: Scope) -> Exhibit:
    return _by_model(scope, "country")


def by_function(scope: Scope) -> Exhibit:
    return _by_model(scope, "function")


def by_language(scope: Scope) -> Exhibit:
    if "language" not in scope.axes:
        return Exhibit("Accuracy by language", NO_LANGUAGES)
    exhibit = _by_model(scope, "language")
    return replace(exhibit, notes=[*exhibit.notes, _NOT_TRANSLATIONS]) if exhibit.rows else exhibit


def by_cell(scope: Scope) -> Exhibit:
    title, runs, functions = "Accuracy by cell", scope.models(scope.headline), scope.parts("function")
    if not metrics.tally(runs, scope.mask, "scored"):
        return Exhibit(title, NO_ANSWERS)
    levels = scope.parts("level")
    places = [
        country & level._replace(label=scope.level_names(country.label)[level.filters["level"]])
        for country in scope.parts("country")
        for level in levels
        if (country.mask & level.mask).any()
    ]
    rows = [
        [Entry(place.label), *(_mean_accuracy(scope, place & part, runs) for part in functions)] for place in places
    ]
    labels = [function.label for function in functions]
    cells = [f"{place.label} · {label}" for place in places for label in labels]
    return Exhibit(
        title,
        _extremes(cells, [entry for row in rows for entry in row[1:]]),
        ["Country and level", *labels],
        rows,
        chart=heat_map(rows, labels),
        notes=[f"Each figure is the mean over models; n counts questions. {EQUAL_WEIGHT}", MEAN_INTERVAL],
        runs=runs,
    )
