"""Giving, taking back and handing in verdicts."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from civi.audit import record
from civi.errors import Refused
from civi.models import Member
from civi.reviewing import claim_seat
from civi.text import clean, counted
from curation.models import Cell
from validation.judging.assigning import lock_judging, sync_assignments
from validation.judging.queue import queued
from validation.models import CRITERIA, Assignment, Question, Roster, Share, Verdict
from validation.outcomes import JUDGED

NOT_QUEUED = "This question is not in your queue. It may have been revised, or passed to another validator."
MAX_NOTE = 5_000
MAX_SECONDS = 600.0
"""Longer than this on one question is a break."""


class Outdated(Refused):
    """The verdict was changed after the screen that this change came from was drawn."""


def checked_note(typed: str) -> str:
    if len(note := clean(typed).replace("\r\n", "\n").strip()) > MAX_NOTE:
        raise Refused(f"A note may have at most {MAX_NOTE:,} characters.")
    return note


@transaction.atomic
def give_verdict(
    *,
    validator: Member,
    question_id: int,
    version: int,
    flags: Collection[str] = (),
    note: str = "",
    seconds: float = 0,
) -> Assignment:
    """`version` is the assignment's, as the validator saw it. Sending the same verdict again changes nothing."""
    note = checked_note(note)
    if not set(flags) <= set(CRITERIA):
        raise Refused("Only the four criteria can be flagged.")
    assignment, own, others = _seat(validator, question_id)
    if own and (set(own.flags), own.note) == (set(flags), note):
        return assignment
    _check_changeable(assignment, own, version)
    if own:
        record(validator.study, validator, "verdict.changed", f"Changed a verdict on {own.question.code}", private=True)
    verdict = own or Verdict(question_id=question_id, validator=validator, seat=_free_seat(others))
    for criterion in CRITERIA:
        setattr(verdict, criterion, criterion not in flags)
    verdict.note, verdict.given_at = note, timezone.now()
    verdict.seconds = min((verdict.seconds or 0) + seconds, MAX_SECONDS)
    verdict.save()
    return _count_change(assignment, judged=0 if own else 1)


@transaction.atomic
def take_back_verdict(*, validator: Member, question_id: int, version: int) -> Assignment:
    assignment, own, _ = _seat(validator, question_id)
    if own is None:
        Assignment.objects.filter(pk=assignment.pk).update(skipped=False)
        return assignment
    _check_changeable(assignment, own, version)
    record(validator.study, validator, "verdict.undone", f"Took back a verdict on {own.question.code}", private=True)
    own.delete()
    return _count_change(assignment, judged=-1)


@transaction.atomic
def skip_question(*, validator: Member, question_id: int) -> Assignment:
    assignment, own, _ = _seat(validator, question_id)
    if own is None:
        Assignment.objects.filter(pk=assignment.pk).update(skipped=True)
    return assignment


@transaction.atomic
def hand_in(*, validator: Member, cell: Cell) -> int:
    """Makes the validator's verdicts in the cell final, and returns how many were not yet."""
    lock_judging(validator.study_id)
    sync_assignments(validator.study)
    share = validator.shares.filter(cell=cell).first()
    if share is None:
        raise Refused("You have no questions in this cell.")
    if share.left:
        raise Refused(
            f"{counted(share.left, 'question in this cell awaits', 'questions in this cell await')} your verdict."
        )
    drafts = validator.verdicts.filter(question__in=share.assignments.values("question"), handed_in_at=None)
    decided = Question.objects.filter(JUDGED, assignments__share=share)
    before = decided.count()
    if number := drafts.update(handed_in_at=timezone.now()):
        Roster.objects.filter(study=validator.study).update(decided=F("decided") + decided.count() - before)
        Share.objects.filter(pk=share.pk).update(handed_in=F("judged"))
        summary = f"Handed in {counted(number, 'verdict')} for {cell}"
        record(validator.study, validator, "verdicts.handed_in", summary, cell=cell.pk)
    return number


def _seat(validator: Member, question_id: int) -> tuple[Assignment, Verdict | None, list[Verdict]]:
    """The assignment, the validator's verdict and anyone else's, none of which can change before the commit."""
    lock_judging(validator.study_id)
    assignment = queued(validator.pk, question_id).first()
    if assignment is None:
        raise Refused(NOT_QUEUED)
    verdicts = {verdict.validator_id: verdict for verdict in Verdict.objects.filter(question=question_id)}
    return assignment, verdicts.pop(validator.pk, None), list(verdicts.values())


def _check_changeable(assignment: Assignment, own: Verdict | None, version: int) -> None:
    if own and own.handed_in_at:
        raise Refused("You have handed this verdict in, so it can no longer change.")
    if version != assignment.version:
        raise Outdated("You changed this verdict elsewhere in the meantime, and that one stands.")


def _free_seat(others: list[Verdict]) -> int:
    seat = claim_seat(others, has_left=lambda other: not queued(other.validator_id, other.question_id).exists())
    if seat is None:
        raise Refused("This question already has its two verdicts.")
    return seat


def _count_change(assignment: Assignment, *, judged: int) -> Assignment:
    assignment.version += 1
    Assignment.objects.filter(pk=assignment.pk).update(version=assignment.version, skipped=False)
    if judged:
        Share.objects.filter(pk=assignment.share_id).update(judged=F("judged") + judged)
    return assignment
