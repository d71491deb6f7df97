"""Giving, taking back and handing in verdicts."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from civi.audit import record
from civi.errors import Refused
from civi.models import Member
from civi.outbox import advance_version
from civi.reviewing import claim_seat
from civi.text import clean, counted
from curation.models import Cell
from validation.judging.assigning import lock_judging, sync_assignments
from validation.judging.planting import return_originals_at_the_end
from validation.judging.queue import queued
from validation.models import CRITERIA, Assignment, PlantedVerdict, Question, Roster, Share, Verdict
from validation.outcomes import JUDGED

NOT_QUEUED = "This question is not in your queue. It may have been revised, or passed to another validator."
REWORDED = "This question was replaced while you had it open. Read it again, and judge it as it is now."
MAX_NOTE = 5_000
MAX_SECONDS = 600.0
"""Longer than this on one question is a break."""
_Own = Verdict | PlantedVerdict | None


def checked_note(typed: str) -> str:
    if len(note := clean(typed).replace("\r\n", "\n").strip()) > MAX_NOTE:
        raise Refused(f"A note may have at most {MAX_NOTE:,} characters.")
    return note


def checked_passes(flags: Collection[str]) -> dict[str, Any]:
    if not set(flags) <= set(CRITERIA):
        raise Refused("Only the four criteria can be flagged.")
    return {criterion: criterion not in flags for criterion in CRITERIA}


@transaction.atomic
def give_verdict(
    *,
    validator: Member,
    question_id: int,
    version: int,
    flags: Collection[str] = (),
    note: str = "",
    seconds: float = 0,
    next_version: int | None = None,
    edition: int | None = None,
) -> Assignment:
    """Saves a verdict, if `version` is still the assignment's. Sending the same verdict again changes nothing.

    `edition` is the share's when the question was shown, which tells whether a copy or its original was judged.
    """
    note, passes = checked_note(note), checked_passes(flags)
    assignment, own, others = _seat(validator, question_id)
    if edition is not None and edition < assignment.reworded_in:
        if edition >= assignment.first_planted_in or (assignment.planted and own):
            raise Refused(REWORDED)
        # They judged the original before a copy took its place, so it stays theirs.
        Assignment.objects.filter(pk=assignment.pk).update(planted=False)
        assignment, own, others = _seat(validator, question_id)
    unchanged = own is not None and (set(own.flags), own.note) == (set(flags), note)
    _advance(assignment, own, version, next_version, unchanged=unchanged)
    if unchanged:
        return assignment
    if own:
        record(validator.study, validator, "verdict.changed", f"Changed a verdict on {own.question.code}", private=True)
    if assignment.planted:
        verdict = own or PlantedVerdict(question_id=question_id, validator=validator)
    else:
        verdict = own or Verdict(question_id=question_id, validator=validator, seat=_free_seat(others))
    vars(verdict).update(passes)
    verdict.note, verdict.given_at = note, timezone.now()
    verdict.seconds = min((verdict.seconds or 0) + seconds, MAX_SECONDS)
    verdict.save()
    if not own:
        Share.objects.filter(pk=assignment.share_id).update(judged=F("judged") + 1)
    return assignment


@transaction.atomic
def take_back_verdict(
    *, validator: Member, question_id: int, version: int, next_version: int | None = None
) -> Assignment:
    assignment, own, _ = _seat(validator, question_id)
    _advance(assignment, own, version, next_version, unchanged=own is None)
    if own is None:
        return assignment
    record(validator.study, validator, "verdict.undone", f"Took back a verdict on {own.question.code}", private=True)
    own.delete()
    Share.objects.filter(pk=assignment.share_id).update(judged=F("judged") - 1)
    return assignment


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
    copies = share.assignments.filter(planted=True).values("question")
    on_copies = validator.planted_verdicts.filter(question__in=copies, handed_in_at=None)
    now = timezone.now()
    if number := drafts.update(handed_in_at=now) + (planted := on_copies.update(handed_in_at=now)):
        Roster.objects.filter(study=validator.study).update(decided=F("decided") + decided.count() - before)
        Share.objects.filter(pk=share.pk).update(handed_in=F("judged"))
        summary = f"Handed in {counted(number, 'verdict')} for {cell}"
        record(validator.study, validator, "verdicts.handed_in", summary, cell=cell.pk)
    if planted:
        sync_assignments(validator.study, regardless=True)
    return_originals_at_the_end(validator.study)
    return number


def _seat(validator: Member, question_id: int) -> tuple[Assignment, _Own, list[Verdict]]:
    """The assignment, the validator's verdict and anyone else's, none of which can change before the commit."""
    lock_judging(validator.study_id)
    assignment = queued(validator.pk, question_id).first()
    if assignment is None:
        raise Refused(NOT_QUEUED)
    if assignment.planted:
        return assignment, validator.planted_verdicts.filter(question=question_id).first(), []
    verdicts = {verdict.validator_id: verdict for verdict in Verdict.objects.filter(question=question_id)}
    return assignment, verdicts.pop(validator.pk, None), list(verdicts.values())


def _advance(assignment: Assignment, own: _Own, seen: int, proposed: int | None, *, unchanged: bool) -> None:
    """Checks that the verdict may change, stores the assignment's new version and ends a skip."""
    if own and own.handed_in_at and not unchanged:
        raise Refused("You have handed this verdict in, so it can no longer change.")
    stands = ("flagged" if own.flags else "accepted") if own else "taken back"
    conflict = f"You changed this verdict elsewhere in the meantime ({stands}), and that one stands."
    assignment.version = advance_version(
        assignment.version, seen=seen, proposed=proposed, unchanged=unchanged, conflict=conflict
    )
    Assignment.objects.filter(pk=assignment.pk).update(version=assignment.version, skipped=False)


def _free_seat(others: list[Verdict]) -> int:
    seat = claim_seat(others, has_left=lambda other: not queued(other.validator_id, other.question_id).exists())
    if seat is None:
        raise Refused("This question already has its two verdicts.")
    return seat
