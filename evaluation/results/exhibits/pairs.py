"""Runs set against each other question by question: any two, and repeats of one."""

from dataclasses import replace
from functools import reduce
from operator import and_, attrgetter, or_

from django.db.models import QuerySet

from civi.exhibits.charts.rows import dots
from civi.exhibits.entries import Entry, of_count, of_points, of_range, of_rate, of_share, p_value, padded
from civi.exhibits.exhibit import Exhibit
from civi.exhibits.phrases import gap, margin
from civi.grouping import grouped
from civi.models import Study
from civi.text import counted
from evaluation.measures import metrics
from evaluation.measures.facts import RunFacts
from evaluation.measures.matching import on_questions
from evaluation.models import Run
from evaluation.results import run_groups
from evaluation.results._warnings import over_pages
from evaluation.results.exhibit import full_name
from evaluation.results.exhibits.wording import ACCURACY_AXIS, WILSON, shortened
from evaluation.results.scope import Part, Scope
from validation.models import Question

FLIPS_SHOWN = 15
TOO_FEW = (
    "A comparison needs two runs with scored answers to the same questions, unchanged and of one form. "
    "Choose others, or start a run."
)


def chosen_pair(scope: Scope) -> list[RunFacts]:
    """The runs named `first` and `second`, from any release. The leaders stand in for any that is not named."""
    known = {str(run.pk): run for run in comparable_runs(scope.study)}
    named = [known.get(scope.query.get(name, "")) for name in ("first", "second")]
    if any(run and run.form != scope.form for run in named):
        return []
    leaders = [] if all(named) else [facts.run for facts in [*scope.headline, *scope.runs, *scope.all_runs]]
    others = [run for run in known.values() if run.form == scope.form]
    spare = (run for run in dict.fromkeys([*leaders, *others]) if run not in named)
    return [_in_scope(scope, run) for run in (run or next(spare, None) for run in named) if run]


def comparable_runs(study: Study) -> QuerySet[Run]:
    """The latest first."""
    runs = Run.objects.filter(release__study=study, parent=None, hidden=False)
    return runs.select_related("release", "subset").order_by("-release", "-pk")


def _in_scope(scope: Scope, run: Run) -> RunFacts:
    own = scope if run.release_id == scope.release.pk else Scope(run.release, {"form": run.form})
    facts = next(facts for facts in own.all_runs + own.hidden_runs if facts.run == run)
    if own is not scope:
        facts.name += f", release {run.release.name}"
    return on_questions(facts, scope.release, scope.questions)


def _left_out(scope: Scope, runs: list[RunFacts]) -> list[str]:
    return [
        f"Left out: {left_out:,} of the {counted(run.run.size, 'question')} put to {run.name}, which release "
        f"{scope.release.name} has changed or removed."
        for run in runs
        if (left_out := run.run.size - metrics.count(run["asked"]))
    ]


def comparison(scope: Scope) -> Exhibit:
    title, runs = "Two runs, question by question", chosen_pair(scope)
    overall = metrics.difference(runs[0], runs[1], scope.mask) if len(runs) == 2 else None
    if overall is None:
        return Exhibit(title, TOO_FEW)
    parts = [scope.whole._replace(label="All common questions")]
    parts += [part for axis in scope.axes if len(own := scope.parts(axis)) > 1 for part in own]
    rows = [row for part in parts if (row := _compared(scope, runs, part))]
    sized = [[row[0], replace(row[4], n=int(row[1].number or 0))] for row in rows]
    first, second = map(full_name, runs)
    names = f"First: {first}, {runs[0].run.started_on}. Second: {second}, {runs[1].run.started_on}."
    chart = dots(sized, {"Difference": 1}, "First minus second in points, with 95% interval", ("", of_points(0)))
    clear = overall.p_value is not None and overall.p_value < metrics.SIGNIFICANCE
    chance = "more than chance would explain" if clear else "which could be chance"
    finding = f"On {counted(overall.n, 'common question')}, {first} is {margin(overall.difference)} {second}"
    return Exhibit(
        title,
        f"{finding}, {chance}." if overall.difference else f"{finding}.",
        ["Part", "Questions", "First", "Second", "Difference (points)", "p", "Only first right", "Only second right"],
        rows,
        chart=chart.captioned(names),
        notes=[
            names,
            "Differences are paired and clustered by page. These p-values are not corrected for the number of rows.",
        ],
        runs=runs,
        warnings=_left_out(scope, runs),
        constants=_named(runs),
    )


def _named(pair: list[RunFacts]) -> dict[str, str]:
    return {"First run": full_name(pair[0]), "Second run": full_name(pair[1])}


def _compared(scope: Scope, runs: list[RunFacts], part: Part) -> list[Entry]:
    first, second = runs
    found = metrics.difference(first, second, part.mask)
    if not found:
        return []
    common, ids = part.mask & first["scored"] & second["scored"], [run.run.pk for run in runs]
    urls = [scope.answers([run], common=ids, **part.filters) for run in runs]
    flips = [scope.answers([run], outcome="right", differs=ids, **part.filters) for run in runs]
    differing = scope.answers(runs, differs=ids, **part.filters)
    if any(run.run.release_id != scope.release.pk for run in runs):  # The explorer shows one release.
        urls, flips, differing = ["", ""], ["", ""], ""
    return [
        Entry(part.label),
        of_count(found.n, urls[0]),
        *[of_rate(metrics.accuracy(run, common), url) for run, url in zip(runs, urls, strict=True)],
        over_pages(of_points(found.difference, found.interval, differing), scope, runs, common),
        Entry(found.p_value, p_value, url=differing if found.p_value is not None else ""),
        of_count(found.only_first, flips[0]),
        of_count(found.only_second, flips[1]),
    ]


def flipped(scope: Scope) -> Exhibit:
    title, runs = "Questions that flipped", chosen_pair(scope)
    if len(runs) < 2:
        return Exhibit(title, TOO_FEW)
    won, lost = (
        (scope.mask & own["right"] & other["wrong"]).nonzero()[0].tolist() for own, other in (runs, runs[::-1])
    )
    places = scope.start_of(won, FLIPS_SHOWN) + scope.start_of(lost, FLIPS_SHOWN)
    if not places:
        return Exhibit(title, "No question is right in one of these runs and wrong in the other.")
    ids = scope.questions.ids[places].tolist()
    questions = Question.objects.only("code", "stem").in_bulk(ids)

    def outcome(run: RunFacts, place: int) -> Entry:
        url = scope.study.url("dashboards:answer", int(run.answers.ids[place]))
        return Entry("Right" if run["right"][place] else "Wrong", url=url)

    return Exhibit(
        title,
        f"Only the first run is right on {counted(len(won), 'question')}, and only the second on {len(lost):,}.",
        ["Id", "Question", "First", "Second"],
        [
            [
                Entry(questions[pk].code, url=scope.url("dashboards:question", pk)),
                Entry(questions[pk].stem),
                *(outcome(run, place) for run in runs),
            ]
            for place, pk in zip(places, ids, strict=True)
        ],
        notes=["First: {}. Second: {}.".format(*map(full_name, runs)), *shortened(len(places), len(won + lost))],
        runs=runs,
        constants=_named(runs),
    )


def stability(scope: Scope) -> Exhibit:
    title = "Stability over repeats"
    started = [run for run in scope.runs_in(scope.condition) if not metrics.barely_started(run, scope.mask)]
    groups = list(grouped(started, lambda facts: (run_groups.setup(facts.run), facts.run.subset_id)).values())
    groups = [run_groups.fullest(group, attrgetter("repeat")) for group in groups]
    groups = [sorted(group, key=attrgetter("run.repeat")) for group in groups if len(group) > 1]
    repeats = sorted({run.run.repeat for group in groups for run in group})
    rows = {group[0]: row for group in groups if (row := _repeats_row(scope, group, repeats))}
    if not scope.models(rows):
        return Exhibit(title, "No run has been repeated here. Run a model several times on one subset to see this.")
    ranges = {run: row[-2].number or 0 for run, row in rows.items() if scope.counts(run)}
    mean, widest = (
        metrics.mean(ranges[run] for run in scope.models(rows)),
        max(ranges, key=ranges.__getitem__),
    )
    runs = [run for group in groups for run in group]
    series = {f"Run {repeat}": at for at, repeat in enumerate(repeats, 2)}
    return Exhibit(
        title,
        f"Between repeats, a model’s accuracy ranges over {gap(mean)} on average, and at most {gap(ranges[widest])} "
        f"({widest.run.model}).",
        ["Model", "Questions", *series, "Range (points)", "Outcome changed"],
        list(rows.values()),
        [[*padded([Entry("Mean over models")], 2 + len(series)), of_range(mean, scope.answers(runs)), Entry("")]],
        dots(list(rows.values()), series, ACCURACY_AXIS),
        [f"Each row is on the questions that all its repeats have scored. Barely started ones are left out. {WILSON}"],
        runs,
    )


def _repeats_row(scope: Scope, group: list[RunFacts], repeats: list[int]) -> list[Entry]:
    common = reduce(and_, (run["scored"] for run in group), scope.mask)
    if not common.any():
        return []
    ids = [run.run.pk for run in group]
    entries = {
        run.run.repeat: of_rate(metrics.accuracy(run, common), scope.answers([run], common=ids), with_n=True)
        for run in group
    }
    values = [entry.number or 0 for entry in entries.values()]
    changed = reduce(or_, (run["right"] != group[0]["right"] for run in group))
    unscored, url = metrics.tally(group, scope.mask, "unscored"), scope.answers(group, common=ids)
    return [
        Entry(group[0].name, url=url, note=f"{unscored:,} unscored" if unscored else ""),
        of_count(metrics.count(common), scope.answers(group[:1], common=ids)),
        *[entries.get(repeat, of_share(None)) for repeat in repeats],
        of_range(max(values) - min(values), url),
        over_pages(of_rate(metrics.rate(changed, common), scope.answers(group, differs=ids)), scope, group, common),
    ]
