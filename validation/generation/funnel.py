"""What became of every question, and which pages still have none."""

from collections import Counter
from dataclasses import dataclass
from operator import itemgetter

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from civi.grouping import grouped
from civi.models import Study
from civi.packing import unpack
from civi.statistics.proportions import share
from curation.models import Page
from validation.generation.drafts import read_drafts
from validation.models import Generation, Question
from validation.outcomes import JUDGED, JUDGED_BY_AUTHOR, STANDING, STANDINGS

_FAILED = [Question.Dropped.STRUCTURE, Question.Dropped.QUOTES]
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
    """First all that were written, then the standings that they divide into. A revised question counts once.

    Drafts that a retry replaced are not counted.
    """
    counts = Counter(_grouped(questions.exclude(replaced_by_retry(questions))))
    origins, total = Question.Origin.values, counts.total()
    steps = [
        Step(standing, str(label), {origin: counts[standing, origin] for origin in origins}, total)
        for standing, label in STANDINGS.items()
    ]
    written = {origin: sum(step.by_origin[origin] for step in steps) for origin in origins}
    return [Step("", "Written", written, total), *steps]


def replaced_by_retry(questions: QuerySet[Question]) -> Q:
    """A filter for the drafts of failed attempts at a page, where a later attempt wrote others in their place."""
    written = Question.objects.filter(generation__isnull=False)
    later = written.filter(page=OuterRef("page"), form=OuterRef("form"), generation__gt=OuterRef("generation"))
    succeeded = written.filter(generation=OuterRef("generation")).exclude(dropped__in=_FAILED)
    failed = questions.filter(dropped__in=_FAILED)
    retried = Generation.objects.filter(pk__in=failed.values("generation"), attempts__gt=F("unparsed") + 1)
    drafts = written.filter(generation__in=retried, revision=1).order_by("pk").values_list("generation", "pk")
    by_generation, replaced = grouped(drafts, itemgetter(0)), []
    # A generation's drafts are stored in the order of its attempts, and only its replies say where each attempt ends.
    for pk, replies in retried.values_list("pk", "replies"):
        last = next(filter(None, (read_drafts(reply["text"], "") for reply in reversed(unpack(replies)))), [])
        replaced += [draft for _, draft in by_generation[pk][: -len(last)]]
    return Q(dropped__in=_FAILED) & (Q(pk__in=replaced) | Q(Exists(later), ~Exists(succeeded)))


def standing_counts(questions: QuerySet[Question]) -> dict[str, int]:
    return {step.standing: step.total for step in funnel(questions)}


def mark_counts(questions: QuerySet[Question]) -> dict[str, int]:
    return questions.aggregate(**{name: Count("pk", filter=rule) for name, (_, rule) in MARKS.items()})


def _grouped(questions: QuerySet[Question]) -> dict[tuple[str, str], int]:
    rows = questions.filter(revised_by=None).annotate(standing=STANDING).values_list("standing", "origin")
    return {(standing, origin): count for standing, origin, count in rows.annotate(Count("pk"))}


def selected_pages(study: Study) -> QuerySet[Page]:
    return study.pages.filter(status=Page.Status.SELECTED)


def pages_without_questions(study: Study, form: str = "") -> QuerySet[Page]:
    """The pages that have no questions of this form, or of any.

    A page whose questions all repeat another page's counts as done.
    """
    covering = Question.objects.filter(page=OuterRef("pk"), dropped__in=["", Question.Dropped.DUPLICATE])
    return selected_pages(study).exclude(Exists(covering.filter(form=form) if form else covering))


def fruitless_pages(study: Study, form: str = "", **tried_with: str) -> QuerySet[Page]:
    """Pages whose present text has had every attempt, by any model and prompt or by those named, and gave nothing."""
    return pages_without_questions(study, form).filter(
        snapshot__in=Generation.objects.filter(**tried_with).values("snapshot")
    )
