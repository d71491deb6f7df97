"""ARISE: why the wrong answers are wrong."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from django.db.models import Q

from civi.exhibits.charts.flow import Box, flow
from civi.exhibits.charts.rows import Segment, bars
from civi.exhibits.charts.shapes import Drawing
from civi.exhibits.entries import Entry, of_count, of_rate, of_share, whole
from civi.exhibits.exhibit import Exhibit
from civi.exhibits.phrases import listed
from civi.formatting import percent
from civi.statistics.proportions import Rate
from civi.text import counted
from evaluation.arise import Mode
from evaluation.measures import metrics
from evaluation.measures.facts import RunFacts
from evaluation.measures.metrics import MODES, tally
from evaluation.results._warnings import over_pages
from evaluation.results.exhibit import of_run
from evaluation.results.exhibits.wording import (
    EQUAL_WEIGHT,
    MEANINGS,
    MODE_LABELS,
    NO_AGENTIC,
    NO_DIAGNOSIS,
    NO_LANGUAGES,
    REMEDIES,
    WILSON,
)
from evaluation.results.scope import Part, Scope

TONES = dict(zip(Mode, ["second", "first", "third", "fourth", "muted", "fifth"], strict=True))
_USUAL = [*MODES, Mode.UNDIAGNOSED]
COLUMNS = ["Error rate", *(MODE_LABELS[mode] for mode in _USUAL), "Retrieval-bound"]
SEGMENTS = [
    Segment(column, MODE_LABELS[mode], MODE_LABELS[mode].split()[-1][0].upper(), TONES[mode])
    for column, mode in enumerate(_USUAL, 2)
]
SHARES = "Shares are of diagnosed failures. Retrieval-bound is search bypass plus retrieval."
_UNATTRIBUTED = (
    "An unattributed failure turns right with the source, but its system does not report enough of its searches to "
    "tell search bypass, retrieval and grounding apart. Where there are any, those shares are not known."
)


def _has_unattributed(scope: Scope) -> bool:
    """Tables have a column for that mode only where it occurs."""
    return bool(tally(scope.agentic, scope.mask, Mode.UNATTRIBUTED))


def _columns(scope: Scope) -> list[str]:
    return [*COLUMNS[:-1], *[MODE_LABELS[Mode.UNATTRIBUTED]] * _has_unattributed(scope), COLUMNS[-1]]


def _notes(scope: Scope) -> list[str]:
    return [SHARES, *[_UNATTRIBUTED] * _has_unattributed(scope)]


def _split(scope: Scope, runs: Sequence[RunFacts], part: Part) -> list[Entry]:
    def url(**filters: str) -> str:
        return scope.answers(runs, **part.filters, **filters)

    errors = Rate(tally(runs, part.mask, "wrong"), tally(runs, part.mask, "scored"))
    bound = of_rate(metrics.failure_share(runs, part.mask, "retrieval_bound"), url(mode="retrieval_bound"))

    def failures(mode: Mode) -> Entry:
        share, known = metrics.failure_share(runs, part.mask, mode), tally(runs, part.mask, mode)
        if not share.n:
            return replace(of_count(known or None, url(mode=mode)), note="at least" if known else "")
        return Entry(known, whole, url=url(mode=mode) if known else "", extras={"share": of_share(share.value)})

    return [
        over_pages(of_rate(errors, url(outcome="wrong"), with_n=True), scope, runs, part.mask),
        *map(failures, MODES),
        of_count(tally(runs, part.mask, Mode.UNDIAGNOSED), url(mode=Mode.UNDIAGNOSED)),
        *([failures(Mode.UNATTRIBUTED)] if _has_unattributed(scope) else []),
        over_pages(bound, scope, runs, part.mask & reduce(or_, (run["diagnosed"] for run in runs))),
    ]


def _bars(scope: Scope, rows: list[list[Entry]]) -> Drawing:
    unattributed = Segment(2 + len(_USUAL), MODE_LABELS[Mode.UNATTRIBUTED], "?", TONES[Mode.UNATTRIBUTED])
    return bars(
        rows,
        1,
        SEGMENTS + [unattributed] * _has_unattributed(scope),
        "Error rate with 95% interval, split by failure mode",
    )


def failure_modes(scope: Scope) -> Exhibit:
    title, runs = "Failure modes", scope.agentic
    if not tally(scope.diagnosed_models, scope.mask, "scored"):
        return Exhibit(title, NO_AGENTIC)
    models = scope.diagnosed_models
    rows = [[of_run(scope, run), *_split(scope, [run], scope.whole)] for run in runs]
    *means, bound = (
        of_share(metrics.mean_failure_share(models, scope.mask, mode), scope.answers(models, mode=mode))
        for mode in (*MODES, "retrieval_bound")
    )
    accuracy = metrics.mean(metrics.accuracy(run, scope.mask).value for run in models)
    error_rate = of_share(metrics.minus(1, accuracy), scope.answers(models, outcome="wrong"))
    pooled = metrics.failure_share(models, scope.mask, "retrieval_bound")
    waiting = tally(models, scope.mask, Mode.UNDIAGNOSED)
    diagnosed, stuck = (tally(models, scope.mask, mark) for mark in ("diagnosed", Mode.COMPREHENSION))
    return Exhibit(
        title,
        f"Of {counted(pooled.n, 'diagnosed failure')}, {percent(pooled.value)} are retrieval-bound: the model lacked "
        "the source page, and is right when given it." + f" The mean over models is {bound.text}." * (len(models) > 1)
        if pooled.n
        else f"Of {counted(diagnosed, 'diagnosed failure')}, {diagnosed - stuck:,} turn right with the source page. "
        "How many are retrieval-bound is not known, as searches are not reported."
        if diagnosed
        else f"{counted(waiting, 'failure is', 'failures are')} waiting to be diagnosed.",
        ["Model", *_columns(scope)],
        rows,
        [
            [Entry("Pooled"), *_split(scope, models, scope.whole)],
            [Entry("Mean over models"), error_rate, *means, *[Entry("")] * (1 + _has_unattributed(scope)), bound],
        ],
        _bars(scope, rows),
        [*_notes(scope), EQUAL_WEIGHT, WILSON, *([_why_undiagnosed(scope, models, waiting)] if waiting else [])],
        runs,
    )


def _why_undiagnosed(scope: Scope, runs: list[RunFacts], waiting: int) -> str:
    unusable = scope.release.questions.filter(Q(snapshot=None) | Q(quotes_found=False)).values_list("pk", flat=True)
    without_source = tally(runs, scope.mask & scope.questions.among(unusable), Mode.UNDIAGNOSED)
    return (
        f"Undiagnosed: {without_source:,} with no snapshot that holds the quotes, and {waiting - without_source:,} "
        "not yet answered with the source."
    )


def remedies(scope: Scope) -> Exhibit:
    title = "What would help each model"
    mains = [
        metrics.main_failures(run, scope.mask) for run in metrics.well_diagnosed(scope.diagnosed_models, scope.mask)
    ]
    if not mains:
        return Exhibit(title, NO_DIAGNOSIS)
    clauses = [
        f"{MODE_LABELS[mode].lower()} for {counted(models, 'model')}"
        for mode in Mode
        if (models := sum(mode in modes for modes in mains))
    ]
    return Exhibit(
        title,
        f"The main failure is {listed(clauses)}.",
        ["Model", "Main failure", "Share of its failures", "What would address it"],
        [
            [
                of_run(scope, run),
                Entry(MODE_LABELS[mode], note=MEANINGS[mode]),
                of_rate(metrics.failure_share([run], scope.mask, mode), scope.answers([run], mode=mode), with_n=True),
                Entry(REMEDIES[mode]),
            ]
            for run in scope.agentic
            for mode in metrics.main_failures(run, scope.mask)
        ],
        notes=["Modes that tie have a row each. The remedies follow from what a mode means; they are not tested here."],
        runs=scope.agentic,
    )


def decision_flow(scope: Scope) -> Exhibit:
    title, runs = "How failures get their label", scope.diagnosed_models
    diagnosed = tally(runs, scope.mask, "diagnosed")
    if not diagnosed:
        return Exhibit(title, NO_DIAGNOSIS)
    ways_out = {
        "Asked again with the source?": Mode.UNDIAGNOSED,
        "Right with the source?": Mode.COMPREHENSION,
        **({"Is its search reported?": Mode.UNATTRIBUTED} if tally(runs, scope.mask, Mode.UNATTRIBUTED) else {}),
        "Had it searched?": Mode.SEARCH_BYPASS,
        "Had it retrieved the source page?": Mode.RETRIEVAL,
    }
    counts = {mode: tally(runs, scope.mask, mode) for mode in Mode}

    def failures(modes: list[Mode]) -> Entry:
        return of_count(sum(counts[mode] for mode in modes), scope.answers(runs, mode=modes))

    def box(mode: Mode) -> Box:
        return Box(MODE_LABELS[mode], whole(counts[mode]), TONES[mode], failures([mode]).url)

    rows, steps, possible = [], [], [mode for mode in Mode if mode in _USUAL or counts[mode]]
    for question, mode in ways_out.items():
        reaching = failures(possible)
        possible.remove(mode)
        steps.append((Box(question, f"of {reaching.text}", url=reaching.url), box(mode)))
        rows.append([Entry(question), reaching, failures([mode]), Entry(MODE_LABELS[mode]), failures(possible)])
    return Exhibit(
        title,
        f"Of {counted(sum(counts.values()), 'wrong answer')}, {diagnosed:,} were asked again with the source, and "
        f"{diagnosed - counts[Mode.COMPREHENSION]:,} of those turned right.",
        ["Step", "Failures", "No", "Label if no", "Yes"],
        rows,
        chart=flow(steps, box(Mode.GROUNDING)),
        notes=[f"Failures that pass every step are grounding failures. Counts are pooled. {EQUAL_WEIGHT}"],
        runs=runs,
    )


def _by_part(scope: Scope, axis: str) -> Exhibit:
    title, runs = f"Failure modes by {axis}", scope.diagnosed_models
    if not tally(runs, scope.mask, "diagnosed"):
        return Exhibit(title, NO_DIAGNOSIS)
    rows = []
    for part in scope.parts(axis):
        mean = metrics.mean_failure_share(runs, part.mask, "retrieval_bound")
        url = scope.answers(runs, mode="retrieval_bound", **part.filters)
        rows.append([Entry(part.label), *_split(scope, runs, part), of_share(mean, url)])
    pooled = sorted((share, row[0].text) for row in rows if (share := row[-2].number) is not None)
    finding = "The retrieval-bound share of failures is not known, as searches are not reported."
    if pooled:
        lowest, highest = (f"{percent(share)} ({label})" for share, label in (pooled[0], pooled[-1]))
        finding = (
            f"The retrieval-bound share of failures {f'runs from {highest} to' if len(pooled) > 1 else 'is'} {lowest}."
        )
    return Exhibit(
        title,
        finding,
        [axis.capitalize(), *_columns(scope), "Retrieval-bound, mean over models"],
        rows,
        chart=_bars(scope, rows),
        notes=[
            *_notes(scope),
            f"Counts are pooled, and their Wilson intervals treat answers as independent. {EQUAL_WEIGHT}",
        ],
        runs=runs,
    )


def by_level(scope: Scope) -> Exhibit:
    return _by_part(scope, "level")


def by_country(scope: Scope) -> Exhibit:
    return _by_part(scope, "country")


def by_language(scope: Scope) -> Exhibit:
    if "language" not in scope.axes:
        return Exhibit("Failure modes by language", NO_LANGUAGES)
    return _by_part(scope, "language")


def by_function(scope: Scope) -> Exhibit:
    return _by_part(scope, "function")
