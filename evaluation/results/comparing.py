"""A later run against an earlier one, on the questions that are unchanged between them, and the gate on that."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, cached_property
from typing import Any

from civi.errors import Refused
from civi.exhibits.phrases import listed, margin
from civi.formatting import percent, points
from civi.grouping import grouped
from civi.models import Study
from civi.statistics.comparisons import PairedDifference
from civi.text import clean, counted, normalise_space
from evaluation.judging.agreement import agreements_of
from evaluation.measures import metrics
from evaluation.measures.facts import Array, RunFacts, questions_of, runs_of
from evaluation.measures.matching import on_questions
from evaluation.measures.metrics import count
from evaluation.measures.staleness import stale_warning
from evaluation.models import Run
from evaluation.results import run_groups
from evaluation.results._warnings import FEW_PAGES, unread
from validation.models import Form, Release
from validation.outcomes import STALE

LEAST_SHARED = 80
"""The percentage of A's questions that B must have been asked."""
PASSED, DROPPED, INCOMPLETE = 0, 1, 2


def run_name(run: Run) -> str:
    return f"{run.title_with_engine} (run {run.pk}, release {run.release.name}, {run.started_on})"


class RunPair:
    """Two runs of one form. Arrays follow the questions of B's release, and `within` narrows them."""

    def __init__(self, a: RunFacts, b: RunFacts, within: Array | None = None) -> None:
        self.a, self.b = on_questions(a, b.run.release, b.questions), b
        self.common = self.a["scored"] & b["scored"] & (True if within is None else within)
        self.shared = count(self.a["asked"] & b["asked"])
        self.change: PairedDifference | None = metrics.difference(b, self.a, self.common)
        """B minus A."""

    def dropped_by_more_than(self, limit: Decimal | float) -> bool:
        """`limit` is in points. Counts are compared, so that a drop of exactly the limit never fails by rounding."""
        if not self.change:
            return False
        return 100 * int(self.change.only_second - self.change.only_first) > Decimal(str(limit)) * self.change.n

    @property
    def finding(self) -> str:
        if not (change := self.change):
            return "No unchanged question is scored in both runs."
        before, after = (percent(metrics.accuracy(run, self.common).value) for run in (self.a, self.b))
        words = f"Accuracy went from {before} to {after} on {counted(change.n, 'common question')}: "
        words += f"{points(change.difference)} points"
        if change.interval is None or change.p_value is None:
            return f"{words}. They come from one page, so there is no interval."
        chance = "more than chance would explain" if change.p_value < metrics.SIGNIFICANCE else "which could be chance"
        words += f" (95% interval {' to '.join(map(points, change.interval))})"
        return f"{words}, {chance}." if change.difference else f"{words}."

    @property
    def problems(self) -> list[str]:
        """Why no gate may pass it."""
        found, size = [], self.a.run.size
        if self.b.unscored:
            found.append(f"B (run {self.b.run.pk}) has {counted(self.b.unscored, 'unscored answer')}.")
        if 100 * self.shared < LEAST_SHARED * size:
            found.append(
                f"B (run {self.b.run.pk}) shares {self.shared:,} of A’s {counted(size, 'question')} unchanged, "
                f"which is under {LEAST_SHARED}%."
            )
        if not found and not self.change:
            found.append(f"A (run {self.a.run.pk}) has no scored answer to a question of B’s.")
        return found

    @cached_property
    def warnings(self) -> list[str]:
        return list(self._warnings())

    def _warnings(self) -> Iterator[str]:
        a, b = self.a.run, self.b.run
        if a == b:
            yield "A and B are the same run."
        if self.a.unscored:
            yield f"A has {counted(self.a.unscored, 'unscored answer')}, whose questions are left out."
        if stale := stale_warning(b.release):
            yield stale
        if a.judge != b.judge:
            yield f"The runs have different judges ({a.judge} and {b.judge}), so the change may be the judges’."
        if a.extractor != b.extractor:
            yield f"The replies were read by {a.reader} and by {b.reader}, so the change may be the readers’."
        for side, run in ("A", self.a), ("B", self.b):
            if words := unread(run, self.common):
                yield f"{side} has {words}, and they count as wrong."
        if 1 < (pages := metrics.pages_in(self.b.questions, self.common)) < FEW_PAGES:
            yield f"The interval rests on only {counted(pages, 'source page')}, which is too few to trust it."

    @cached_property
    def flipped(self) -> list[dict[str, Any]]:
        """Those that turned wrong, and then those that turned right."""
        lost, won = (self.common & own["right"] & other["wrong"] for own, other in [(self.a, self.b), (self.b, self.a)])
        questions = self.b.run.release.questions
        texts = {pk: row for pk, *row in questions.values_list("pk", "code", "stem", "page__url")}
        stale = set(questions.filter(STALE).values_list("pk", flat=True))
        return [
            dict(zip(["id", "question", "source_url"], texts[pk], strict=True))
            | {"a_correct": not right, "b_correct": right, "stale": pk in stale}
            for mask, right in [(lost, False), (won, True)]
            for pk in self.b.questions.ids[mask].tolist()
        ]

    def as_json(self) -> dict[str, Any]:
        change = self.change
        return {
            "form": self.b.run.form,
            "a": self._side(self.a),
            "b": self._side(self.b),
            "common": change.n if change else 0,
            "shared": self.shared / self.a.run.size,
            "difference": change and change.difference,
            "difference_ci": list(change.interval) if change and change.interval else None,
            "p_value": change and change.p_value,
            "turned_wrong": int(change.only_second) if change else 0,
            "turned_right": int(change.only_first) if change else 0,
            "flipped": self.flipped,
            "warnings": self.warnings,
        }

    def _side(self, facts: RunFacts) -> dict[str, Any]:
        run, rate = facts.run, metrics.accuracy(facts, self.common)
        return {
            "run": run.pk,
            **{name: getattr(run, name) for name in ("model", "label", "condition", "started_at")},
            "release": run.release.name,
            "questions": run.size,
            "unscored": facts.unscored,
            "correct": rate.k,
            "accuracy": rate.value,
            "judge": run.judge or None,
            "judge_agreement": next((one.as_json() for one in agreements_of([run])), None),
        }


@dataclass(frozen=True)
class Comparison:
    """A pair for each form of question, and for each system where the labels hold several. They are never pooled."""

    pairs: list[RunPair]
    fail_on_drop: Decimal | float | None
    lacking: list[str]
    """Forms of question that A has and B has not."""
    notes: list[str]

    @property
    def problems(self) -> list[str]:
        return [*self.lacking, *(problem for pair in self.pairs for problem in pair.problems)]

    @property
    def drops(self) -> list[str]:
        return [
            f"B (run {pair.b.run.pk}) is {margin(pair.change.difference)} A, and the limit is {self.fail_on_drop:g}."
            for pair in self.pairs
            if pair.change and self.fail_on_drop is not None and pair.dropped_by_more_than(self.fail_on_drop)
        ]

    @property
    def status(self) -> int:
        return INCOMPLETE if self.problems else DROPPED if self.drops else PASSED

    def as_json(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "fail_on_drop": None if self.fail_on_drop is None else float(self.fail_on_drop),
            "reasons": self.problems + self.drops,
            "notes": self.notes,
            "comparisons": [pair.as_json() for pair in self.pairs],
        }


def compare_runs(
    study: Study, a: str, b: str, *, fail_on_drop: Decimal | float | None = None, model: str = "", form: str = ""
) -> Comparison:
    """`a` and `b` are labels or run numbers. A label goes before a number that is spelt the same; `#12` is a number."""
    if fail_on_drop is not None and not (Decimal(fail_on_drop).is_finite() and 0 <= fail_on_drop <= 100):
        raise Refused("The drop to fail on is a number of percentage points from 0 to 100.")
    notes: list[str] = []
    before, after = (_named_runs(study, name, model, form, notes) for name in (a, b))
    pairs, lacking = [], []
    for one in Form.values:
        earlier, later = ([facts for facts in side if facts.run.form == one] for side in (before, after))
        if earlier and not later:
            lacking.append(f"B has no run of A’s {'open' if one == Form.OPEN else 'multiple-choice'} questions.")
            continue
        matched = _matched(earlier, later)
        if earlier and not matched:
            raise Refused(
                "Those labels name several runs, and no system has a run under both. Give run numbers: "
                f"{listed(run_name(facts.run) for facts in earlier + later)}."
            )
        used = {facts for pair in matched for facts in pair}
        notes += [f"{run_name(facts.run)} has no counterpart." for facts in earlier + later if facts not in used]
        pairs += [RunPair(*pair) for pair in matched]
    if not pairs:
        raise Refused("One is a run of open questions and the other of multiple choice. The two are never compared.")
    return Comparison(pairs, fail_on_drop, lacking, list(dict.fromkeys(notes)))


def _matched(earlier: list[RunFacts], later: list[RunFacts]) -> list[tuple[RunFacts, RunFacts]]:
    """Any two single runs, or else the runs of each system that both sides have."""
    if len(earlier) == len(later) == 1:
        return [(earlier[0], later[0])]
    return [(a, b) for a in earlier for b in later if run_groups.system(a.run) == run_groups.system(b.run)]


def _named_runs(study: Study, name: str, model: str, form: str, notes: list[str]) -> list[RunFacts]:
    """For each system and form, the latest run that the name fits. Of repeats it is the first."""
    name = normalise_space(unicodedata.normalize("NFC", clean(name)))
    every = Run.objects.filter(release__study=study, parent=None).select_related("release", "subset").order_by("pk")
    digits = name.removeprefix("#")
    numbered = list(every.filter(pk=int(digits))) if digits.isdecimal() and len(digits) < 18 else []
    labelled = list(every.filter(label=name, hidden=False)) if name else []
    if not labelled and not numbered:
        recent = every.filter(hidden=False).reverse()[:8]
        known = "; ".join(f"{run.pk} ({run.title_with_engine})" for run in recent) or "none"
        raise Refused(f"No run has the label or number “{name}”. The latest runs are: {known}.")
    if labelled and numbered and numbered != labelled:
        notes.append(f"“{name}” is taken as a label. For the run of that number, write #{digits}.")
    runs = [run for run in labelled or numbered if model in ("", run.model) and form in ("", run.form)]
    if not runs:
        raise Refused(f"“{name}” has no run of that {'model' if model else 'form'}.")

    @cache
    def facts_on(release: Release, form: str) -> dict[int, RunFacts]:
        return {facts.run.pk: facts for facts in runs_of(release, questions_of(release, form), with_hidden=True)}

    chosen = []
    for group in grouped(runs, lambda run: (run_groups.system(run), run.form)).values():
        run = max(group, key=lambda run: (run.release_id, -run.repeat, run.size, run.pk))
        if len(group) > 1:
            notes.append(f"“{name}” fits {len(group):,} runs of {run.model}, and run {run.pk} is used.")
        chosen.append(facts_on(run.release, run.form)[run.pk])
    return chosen
