"""A validator's queue, ordered by cell and page. No function reads more than one cell's questions."""

from statistics import median
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from civi.models import Member
from validation.models import Assignment, PlantedVerdict, Share, Verdict

PACE_WINDOW = 50
PACE_MINIMUM = 5


class Progress(NamedTuple):
    assigned: int
    judged: int
    handed_in: int
    pace: float | None
    """Median seconds on the latest questions."""

    @property
    def left(self) -> int:
        return self.assigned - self.judged

    @property
    def seconds_left(self) -> float | None:
        return self.pace * self.left if self.pace and self.left else None


def progress_of(validator: Member) -> Progress:
    counts = validator.shares.values_list("assigned", "judged", "handed_in", "edition")
    assigned, judged, handed_in, editions = map(sum, zip((0, 0, 0, 0), *counts, strict=True))
    times = list(filter(None, _latest(validator, "seconds", PACE_WINDOW, with_copies=bool(editions))))
    return Progress(assigned, judged, handed_in, median(times) if len(times) >= PACE_MINIMUM else None)


def _latest(validator: Member, field: str, number: int, *, with_copies: bool) -> list[Any]:
    """One field of their latest verdicts, the last first."""
    rows = list(validator.verdicts.order_by("-pk").values_list("given_at", field)[:number])
    if with_copies:
        rows += validator.planted_verdicts.order_by("-pk").values_list("given_at", field)[:number]
        rows.sort(key=lambda row: row[0], reverse=True)
    return [value for _, value in rows[:number]]


def shares_of(validator: Member) -> list[Share]:
    shares = validator.shares.filter(assigned__gt=0).select_related("cell__country")
    return sorted(shares, key=lambda share: share.cell.position)


def share_to_resume(validator: Member, shares: list[Share]) -> Share | None:
    """The cell they were last working in, or else the next one with questions left."""
    last = _latest(validator, "question__cell", 1, with_copies=any(share.edition for share in shares))
    return next(iter(unfinished_from(shares, last[0] if last else None)), None)


def unfinished_from(shares: list[Share], cell_id: int | None) -> list[Share]:
    start = next((index for index, share in enumerate(shares) if share.cell_id == cell_id), 0)
    return [share for share in shares[start:] + shares[:start] if share.left]


def queued(validator_id: int, question_id: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(question=question_id, share__validator=validator_id, question__revised_by=None)


def in_order(share_id: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(share=share_id, question__revised_by=None).order_by("page_id", "question_id")


def unjudged(validator_id: int, share_id: int) -> QuerySet[Assignment]:
    own = Q(question=OuterRef("question"), validator=validator_id)
    on_copy = Q(Exists(PlantedVerdict.objects.filter(own)), planted=True)
    return in_order(share_id).filter(~Exists(Verdict.objects.filter(own)), ~on_copy)


def first_unjudged(share: Share) -> Assignment | None:
    waiting = unjudged(share.validator_id, share.pk)
    return waiting.filter(skipped=False).first() or waiting.first()


def next_unjudged(validator: Member, done: Assignment) -> Assignment | None:
    """The question to show after `done`. Skipped ones are offered only after another skipped one."""
    waiting = unjudged(validator.pk, done.share_id)
    fresh = waiting.filter(skipped=False)
    return (waiting if done.skipped else fresh).filter(_after(done.page_id, done.question_id)).first() or fresh.first()


def neighbour(assignment: Assignment, *, forward: bool) -> Assignment | None:
    """The question beside this one, judged or not."""
    queue, after = in_order(assignment.share_id), _after(assignment.page_id, assignment.question_id)
    return queue.filter(after).first() if forward else queue.exclude(after).exclude(pk=assignment.pk).last()


def _after(page: int, question: int) -> Q:
    # In this form the database can start from the right place in its index.
    return Q(page__gte=page) & (Q(page__gt=page) | Q(question__gt=question))
