"""What a baseline found. Only people who finished, and are neither excluded nor withdrawn, are counted."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev
from typing import NamedTuple

from django.db.models import Case, QuerySet, When

from civi.models.participants import COUNTED
from civi.statistics.comparisons import human_mean
from civi.statistics.proportions import Interval
from evaluation.baseline.models import Baseline, Participant, Response
from evaluation.scoring import is_correct
from validation.models import Question, Release


@dataclass(frozen=True)
class BaselineSummary:
    baseline: Baseline
    question_ids: frozenset[int]
    answers: dict[str, dict[int, bool]]
    """{pseudonym: {question id: right}}. An unanswered question is absent, never wrong."""

    @property
    def participants(self) -> int:
        return len(self.answers)

    @property
    def questions(self) -> int:
        return len(self.question_ids)

    @cached_property
    def accuracies(self) -> list[float]:
        return [sum(own.values()) / len(own) for own in self.answers.values()]

    @property
    def mean(self) -> float:
        return fmean(self.accuracies)

    @property
    def sd(self) -> float | None:
        return stdev(self.accuracies) if self.participants > 1 else None

    @cached_property
    def interval(self) -> Interval | None:
        """The mean's 95% interval, with both people and questions taken as random samples."""
        estimate = human_mean(self.answers)
        return estimate.interval if estimate else None


class HumanAnswer(NamedTuple):
    baseline: str
    pseudonym: str
    letters: str
    correct: bool


def counted_responses() -> QuerySet[Response]:
    return Response.objects.filter(participant__in=Participant.objects.filter(COUNTED)).exclude(letters="")


def summarise(baseline: Baseline) -> BaselineSummary | None:
    """The scores of its counted participants, or None while it has none."""
    answers: dict[str, dict[int, bool]] = defaultdict(dict)
    rows = counted_responses().filter(participant__baseline=baseline).order_by("participant", "question")
    for name, question, letters, gold in rows.values_list(
        "participant__pseudonym", "question", "letters", "question__answer"
    ):
        answers[name][question] = is_correct(letters, gold)
    if not answers:
        return None
    return BaselineSummary(baseline, frozenset(baseline.subset.questions.values_list("pk", flat=True)), dict(answers))


def baseline_to_report(release: Release) -> Baseline | None:
    """Of those in which somebody counts: the chosen one, else the latest taken by link, else the first import's."""
    with_results = release.baselines.filter(pk__in=Participant.objects.filter(COUNTED).values("baseline"))
    imported_at = Case(When(imported=True, then="created_at"))
    return with_results.select_related("subset").order_by("-chosen", "imported", imported_at, "-pk").first()


def reported_baseline(release: Release) -> BaselineSummary | None:
    """The human figures that the release's results and reports give."""
    baseline = baseline_to_report(release)
    return summarise(baseline) if baseline else None


def answers_to(question: Question) -> list[HumanAnswer]:
    """What each counted participant ticked, in every baseline that holds the question."""
    rows = counted_responses().filter(question=question).order_by("participant")
    return [
        HumanAnswer(baseline, pseudonym, letters, is_correct(letters, question.answer))
        for baseline, pseudonym, letters in rows.values_list(
            "participant__baseline__name", "participant__pseudonym", "letters"
        )
    ]
