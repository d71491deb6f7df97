"""Seats go to whoever starts first. The rules here are the same for a case and for a check."""

from collections.abc import Collection, Iterable

from casework.models import CaseReview, CheckReview
from civi.errors import Refused
from civi.models import Member, Role, Study
from civi.permissions import require_role
from civi.reviewing import SEATS, Seats, active_validators, fill_seats
from civi.text import clean

Review = CaseReview | CheckReview
_LONGEST_NOTE = 10_000


def validators_of(study: Study) -> list[int]:
    return list(active_validators(study).values_list("pk", flat=True))


def may_take_seat(member: Member, reviews: Iterable[Review], authors: Collection[int], validators: list[int]) -> bool:
    holders = [one.validator_id for one in reviews if one.handed_in_at or one.validator_id in validators]
    if member.pk in holders or member.pk not in validators or len(holders) >= SEATS:
        return False
    fill_seats([[Seats(holders, authors)]], validators)
    return member.pk not in authors or member.pk in holders


def has_left(review: Review) -> bool:
    return not review.validator.is_validator


def require_open(review: Review, by: Member) -> Review:
    """The review as it is now, if `by` may still change it. Call it with the study locked."""
    if review.validator_id != by.pk:
        require_role(by, Role.LEAD, what="Freeing another’s seat")
    current = type(review).objects.filter(pk=review.pk).first()
    if not current or current.handed_in_at:
        raise Refused("This review is handed in already, and cannot change." if current else "This seat was freed.")
    return current


def tidy_note(note: str) -> str:
    if len(note := clean(note).replace("\r\n", "\n").strip()) > _LONGEST_NOTE:
        raise Refused(f"A note may have at most {_LONGEST_NOTE:,} characters, and this has {len(note):,}.")
    return note
