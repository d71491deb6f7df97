"""Accuracy and failure modes from label to label, across releases."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from civi.exhibits.charts.planes import timeline
from civi.exhibits.charts.rows import Segment, bars
from civi.exhibits.entries import Entry, of_count, of_points, of_rate
from civi.exhibits.exhibit import Exhibit
from civi.statistics.proportions import Rate
from civi.text import counted
from evaluation.arise import Mode
from evaluation.judging.agreement import agreements_of
from evaluation.measures.facts import RunFacts
from evaluation.measures.metrics import accuracy, tally
from evaluation.results._warnings import unread
from evaluation.results.comparing import RunPair
from evaluation.results.exhibits.failures import TONES
from evaluation.results.exhibits.wording import ACCURACY_AXIS, MODE_LABELS, WILSON, shortened
from evaluation.results.history import histories
from evaluation.results.scope import Scope
from validation.models import Release

_RUNS_SHOWN = 24
_NO_HISTORY = "No system has been run twice here. Run one again under a new label, or have a lead schedule that."


class _Point(NamedTuple):
    facts: RunFacts
    scope: Scope
    """Of its own release, with the same filters."""

    @property
    def name(self) -> Entry:
        run = self.facts.run
        return Entry(run.label or "No label", url=self.scope.answers([self.facts]))


def _series(scope: Scope) -> tuple[dict[str, list[_Point]], list[str]]:
    """By name, each system that has two runs or more in view; and a note if earlier runs are left out."""
    filters = {name: scope.filters[name] for name in scope.axes if name in scope.filters}

    @cache
    def scope_on(release: Release) -> Scope:
        return scope if release == scope.release else Scope(release, filters | {"form": scope.form})

    found = []
    for history in histories(scope.study, scope.form):
        run = history[0].run
        if len(history) > 1 and scope.filters.get("model") in (None, run.model):
            points = [_Point(facts, scope_on(facts.run.release)) for facts in history]
            # A release that has nothing of a filter would leave that filter off.
            found.append([point for point in points if filters.items() <= point.scope.filters.items()])
    series, total = {}, sum(map(len, found))
    models = [points[0].facts.run.model for points in found if points]
    for points in found:
        latest = scope.start_of(points[::-1], _RUNS_SHOWN)[::-1]
        shown = [point for point in latest if accuracy(point.facts, point.scope.mask).n]
        total -= len(latest) - len(shown)
        if len(shown) > 1:
            run = shown[0].facts.run
            details = ", ".join(filter(None, [run.get_condition_display(), run.get_search_display()]))
            series[f"{run.model} ({details})" if models.count(run.model) > 1 else run.model] = shown
    return series, shortened(sum(map(len, series.values())), total)


def _exhibit(scope: Scope, made: Exhibit, series: dict[str, list[_Point]]) -> Exhibit:
    """Its runs are on several releases, so it states its own basis."""
    points = [point for own in series.values() for point in own]
    runs = [point.facts.run for point in points]
    scopes = list(dict.fromkeys(point.scope for point in points))
    warnings = [stale] if (stale := max(scopes, key=lambda own: own.release.pk).stale_warning) else []
    if any(
        len({(point.facts.run.release_id, point.facts.run.subset_id) for point in own}) > 1 for own in series.values()
    ):
        warnings.append("A system’s runs were put different questions. Only a paired change compares like with like.")
    if len({run.judge for run in runs}) > 1:
        warnings.append("These runs have different judges, so a change may be the judges’.")
    judges = [
        f"{judge} (release {own.release.name})"
        for own in scopes
        for judge in agreements_of(run for run in runs if run.release_id == own.release.pk)
    ]
    narrowed = [scope.choices[name][scope.filters[name]] for name in ("form", *scope.axes) if name in scope.filters]
    basis = [counted(len(runs), "run"), counted(len(scopes), "release"), *narrowed, *judges]
    basis += ["Demo data: made-up places and questions"] * scope.study.is_demo
    return replace(made, warnings=warnings, basis=" · ".join(basis))


def accuracy_over_time(scope: Scope) -> Exhibit:
    title, (series, notes) = "Accuracy over time", _series(scope)
    if not series:
        return Exhibit(title, _NO_HISTORY)
    rows, lines, latest = [], [], []
    for name, points in series.items():
        line = []
        for earlier, point in zip([None, *points], points, strict=False):
            facts, run, mask = point.facts, point.facts.run, point.scope.mask
            rate = of_rate(accuracy(facts, mask), point.name.url, with_n=True)
            unscored = tally([facts], mask, "unscored")
            rate = replace(rate, note=f"{unscored:,} unscored" if unscored else "", warning=unread(facts, mask))
            change = Entry("")
            if earlier and (found := (pair := RunPair(earlier.facts, facts, mask)).change):
                url = point.scope.url("dashboards:compare", first=run.pk, second=earlier.facts.run.pk)
                change = replace(of_points(found.difference, found.interval, url), n=found.n)
                latest.append((run.created_at, f"The latest run is of {name}. {pair.finding}"))
            rows.append([Entry(name), Entry(run.started_on), point.name, Entry(run.release.name), rate, change])
            line.append((run.created_at, rate))
        lines.append((Entry(name), line))
    made = Exhibit(
        title,
        max(latest)[1] if latest else "These runs have no unchanged question in common.",
        ["System", "Date", "Label", "Release", "Accuracy", "Change (points)"],
        rows,
        chart=timeline(lines, ACCURACY_AXIS),
        notes=[
            "Change is paired with the row above, on the unchanged questions that both runs have scored.",
            "Intervals are 95%: Wilson’s for accuracy, and clustered by page for change.",
            "Repeats, and runs that are under half scored, are left out.",
            *notes,
        ],
    )
    return _exhibit(scope, made, series)


def modes_over_time(scope: Scope) -> Exhibit:
    title, (every, notes) = "Failure modes over time", _series(scope)
    series = {name: points for name, points in every.items() if points[0].facts.is_agentic}
    points = [(name, point) for name, own in series.items() for point in own]
    counts = [{mode: tally([point.facts], point.scope.mask, mode) for mode in Mode} for _, point in points]
    if not any(own[mode] for own in counts for mode in Mode if mode != Mode.UNDIAGNOSED):
        return Exhibit(title, "None of these runs has a diagnosed failure." if every else _NO_HISTORY)
    modes = [mode for mode in Mode if mode != Mode.UNATTRIBUTED or any(own[mode] for own in counts)]
    rows = []
    for (name, (facts, own)), failures in zip(points, counts, strict=True):
        label = facts.run.label if facts.run.label != facts.run.started_on else ""
        named = Entry(f"{name}, {facts.run.started_on}", note=label, url=own.answers([facts]))
        errors = Rate(sum(failures.values()), accuracy(facts, own.mask).n)
        # With unattributed failures, the three modes that they may belong to are not known to be 0.
        unknown = [Mode.SEARCH_BYPASS, Mode.RETRIEVAL, Mode.GROUNDING] if failures[Mode.UNATTRIBUTED] else []
        entries = [
            replace(
                of_count(failures[mode] or None, own.answers([facts], mode=mode)),
                note="at least" * bool(failures[mode]),
            )
            if mode in unknown
            else of_count(failures[mode], own.answers([facts], mode=mode))
            for mode in modes
        ]
        rows.append([named, of_rate(errors, own.answers([facts], outcome="wrong"), with_n=True), *entries])
    letters = {mode: MODE_LABELS[mode].split()[-1][0].upper() for mode in Mode} | {Mode.UNATTRIBUTED: "?"}
    segments = [Segment(at, MODE_LABELS[mode], letters[mode], TONES[mode]) for at, mode in enumerate(modes, 2)]
    made = Exhibit(
        title,
        "Each run’s wrong answers by cause, oldest first.",
        ["Run", "Error rate", *(MODE_LABELS[mode] for mode in modes)],
        rows,
        chart=bars(rows, 1, segments, "Error rate, with 95% interval"),
        notes=[WILSON, *notes],
    )
    return _exhibit(scope, made, series)
