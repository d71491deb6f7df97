"""What became of every question, and which pages still have none."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from civi.models import Study
from civi.statistics.proportions import share
from curation.models import Page
from validation.models import Generation, Question
from validation.outcomes import JUDGED, JUDGED_BY_AUTHOR, STANDING, STANDINGS

MARKS = {
    "unmatched": ("Quote not on its page", Q(quotes_found=False, dropped="")),
    "unchecked": ("Quotes not checked", Q(quotes_found=None, dropped="")),
    "deselected": ("Page no longer selected", ~Q(page__status=Page.Status.SELECTED) & Q(dropped="")),
    "elsewhere": ("Validated elsewhere", Q(validated_elsewhere=True) & ~JUDGED),
    "own": ("Judged by its author", JUDGED_BY_AUTHOR),
}


@dataclass(frozen=True)
class Step:
    standing: str
    label: str
    by_origin: dict[str, int]
    out_of: int

    @property
    def total(self) -> int:
        return sum(self.by_origin.values())

    @property
    def share(self) -> float | None:
        return share(self.total, self.out_of)


def funnel(questions: QuerySet[Question]) -> list[Step]:
    """First all that were written, then the standings that they divide into. A revised question counts once."""
    counts = Counter(_grouped(questions))
    origins, total = Question.Origin.values, counts.total()
    steps = [
        Step(standing, str(label), {origin: counts[standing, origin] for origin in origins}, total)
        for standing, label in STANDINGS.items()
    ]
    written = {origin: sum(step.by_origin[origin] for step in steps) for origin in origins}
    return [Step("", "Written", written, total), *steps]


def standing_counts(questions: QuerySet[Question]) -> dict[str, int]:
    return {step.standing: step.total for step in funnel(questions)}


def mark_counts(questions: QuerySet[Question]) -> dict[str, int]:
    return questions.aggregate(**{name: Count("pk", filter=rule) for name, (_, rule) in MARKS.items()})


def _grouped(questions: QuerySet[Question]) -> dict[tuple[str, str], int]:
    rows = questions.filter(revised_by=None).annotate(standing=STANDING).values_list("standing", "origin")
    return {(standing, origin): count for standing, origin, count in rows.annotate(Count("pk"))}


def selected_pages(study: Study) -> QuerySet[Page]:
    return study.pages.filter(status=Page.Status.SELECTED)


def pages_without_questions(study: Study) -> QuerySet[Page]:
    """A page whose questions all repeat another page's counts as done."""
    covering = Question.objects.filter(page=OuterRef("pk"), dropped__in=["", Question.Dropped.DUPLICATE])
    return selected_pages(study).exclude(Exists(covering))


def fruitless_pages(study: Study, **tried_with: str) -> QuerySet[Page]:
    """Pages whose present text has had every attempt, by any model and prompt or by those named, and gave nothing."""
    return pages_without_questions(study).filter(
        snapshot__in=Generation.objects.filter(**tried_with).values("snapshot")
    )
