"""A validator's way through their questions: cell by cell and page by page. No step reads more than one cell."""

from statistics import median
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from civi.models import Member
from validation.models import Assignment, Share, Verdict

PACE_WINDOW = 50
PACE_MINIMUM = 5


class Progress(NamedTuple):
    assigned: int
    judged: int
    handed_in: int
    pace: float | None
    """Median seconds on a question, of late."""

    @property
    def left(self) -> int:
        return self.assigned - self.judged

    @property
    def seconds_left(self) -> float | None:
        return self.pace * self.left if self.pace and self.left else None


def progress_of(validator: Member) -> Progress:
    counts = validator.shares.values_list("assigned", "judged", "handed_in")
    assigned, judged, handed_in = map(sum, zip((0, 0, 0), *counts, strict=True))
    latest = validator.verdicts.order_by("-pk").values_list("seconds", flat=True)[:PACE_WINDOW]
    times = [seconds for seconds in latest if seconds]
    return Progress(assigned, judged, handed_in, median(times) if len(times) >= PACE_MINIMUM else None)


def shares_of(validator: Member) -> list[Share]:
    shares = validator.shares.filter(assigned__gt=0).select_related("cell__country")
    return sorted(shares, key=lambda share: share.cell.position)


def share_to_resume(validator: Member, shares: list[Share]) -> Share | None:
    """The cell they were last working in, or else the next one with questions left."""
    last = validator.verdicts.order_by("-pk").values_list("question__cell", flat=True).first()
    return next(iter(unfinished_from(shares, last)), None)


def unfinished_from(shares: list[Share], cell_id: int | None) -> list[Share]:
    start = next((index for index, share in enumerate(shares) if share.cell_id == cell_id), 0)
    return [share for share in shares[start:] + shares[:start] if share.left]


def in_order(share_id: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(share=share_id, question__revised_by=None).order_by("page_id", "question_id")


def unjudged(validator: Member, share_id: int) -> QuerySet[Assignment]:
    return in_order(share_id).filter(
        ~Exists(Verdict.objects.filter(question=OuterRef("question"), validator=validator))
    )


def first_unjudged(validator: Member, share: Share) -> Assignment | None:
    waiting = unjudged(validator, share.pk)
    return waiting.filter(skipped=False).first() or waiting.first()


def next_unjudged(validator: Member, done: Assignment) -> Assignment | None:
    """Skipped questions wait for the end of the cell. From one of them, the way leads on through the others."""
    waiting = unjudged(validator, done.share_id)
    onward = waiting.filter(_after(done)) if done.skipped else waiting.filter(_after(done), skipped=False)
    return onward.first() or waiting.filter(skipped=False).first()


def neighbour(assignment: Assignment, *, forward: bool) -> Assignment | None:
    """The question beside this one, judged or not."""
    queue = in_order(assignment.share_id)
    if forward:
        return queue.filter(_after(assignment)).first()
    return queue.exclude(_after(assignment)).exclude(pk=assignment.pk).last()


def _after(assignment: Assignment) -> Q:
    # The first condition is implied by the second, but lets the database start from the right place in its index.
    page = assignment.page_id
    return Q(page__gte=page) & (Q(page__gt=page) | Q(question__gt=assignment.question_id))
