"""Giving each question two validators, evenly and a page at a time."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

SEATS = 2


class Seats(NamedTuple):
    """Of one question."""

    holders: list[int]
    authors: Collection[int] = ()


def fill_seats(pages: Iterable[Sequence[Seats]], validators: Sequence[int]) -> None:
    """Each page is its questions, whose `holders` are filled in place.

    An author gets their own question only if nobody else can. A page stays with those who have read it. Otherwise
    the least busy is chosen, and pairs take turns, so that everyone can be compared with everyone.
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
