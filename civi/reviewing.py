"""Double-blind review of any subject: who gets its two seats, and which reviews may be read.

A review opens to others once both reviews of its subject are handed in, and so can no longer change. No role is
exempt, the lead included: whoever could read a lone review today might be given its subject tomorrow.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple, TypeVar

from django.db.models import Exists, OuterRef, Q, QuerySet

from civi.models import Member, Study
from civi.models.reviews import BlindReview

SEATS = 2

_Review = TypeVar("_Review", bound=BlindReview)


class Seats(NamedTuple):
    """The members who review one subject, and those who wrote it."""

    holders: list[int]
    authors: Collection[int] = ()


def active_validators(study: Study) -> QuerySet[Member]:
    """The validators who can sign in: those with an account, or all of the demo's."""
    validators = study.members.filter(is_validator=True)
    return validators if study.is_demo else validators.exclude(person=None)


def fill_seats(pages: Iterable[Sequence[Seats]], validators: Sequence[int]) -> None:
    """Gives every subject two reviewers, by filling its `holders` in place.

    Each of `pages` is a group of subjects that share their reading, and stays with those who have read it. Otherwise
    the least busy is chosen, and pairs take turns, so that everyone can be compared with everyone. An author gets
    their own work only if nobody else can.
    """
    pages = list(pages)
    load = Counter(holder for page in pages for seats in page for holder in seats.holders)
    together: Counter[tuple[int, int]] = Counter()
    for page in pages:
        readers = {holder for seats in page for holder in seats.holders}
        for holders, authors in page:
            while len(holders) < SEATS and (free := [other for other in validators if other not in holders]):
                partner = holders[0] if holders else 0
                *_, chosen = min(
                    (other in authors, other not in readers, load[other] + together[partner, other], other)
                    for other in free
                )
                if holders:
                    together.update([(partner, chosen), (chosen, partner)])
                holders.append(chosen)
                readers.add(chosen)
                load[chosen] += 1


def claim_seat(others: Sequence[_Review], *, has_left: Callable[[_Review], bool]) -> int | None:
    """The seat for a new review beside `others`, or None if both are taken. Call it with the subject locked.

    If it needs the seat of someone who left without handing in, it deletes their draft.
    """
    if len(others) < SEATS:
        return 3 - others[0].seat if others else 1
    for other in others:
        if not other.handed_in_at and has_left(other):
            other.delete()
            return other.seat
    return None


def readable_reviews(
    model: type[_Review], *, subject: str, study: Study, by: Member | None = None
) -> QuerySet[_Review]:
    """The reviews that are no longer blind, and all of `by`'s own. `subject` names the model's foreign key."""
    reviews, handed_in = model._default_manager, Q(handed_in_at__isnull=False)
    partner = reviews.filter(handed_in, ~Q(seat=OuterRef("seat")), **{subject: OuterRef(subject)})
    is_open = handed_in & Q(Exists(partner))
    return reviews.filter(Q(validator=by) | is_open if by else is_open, Q(validator__study=study))
