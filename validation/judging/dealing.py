"""Giving each question two validators, evenly and a page at a time."""

from collections import Counter
from collections.abc import Iterable, Sequence

SEATS = 2


def fill_seats(pages: Iterable[Sequence[list[int]]], validators: Sequence[int]) -> None:
    """Each page is its questions, and each question the list of who holds it already, which is filled in place.

    A page stays with those who have read it. Otherwise the least busy is chosen, and pairs take turns, so that
    everyone can be compared with everyone.
    """
    pages = list(pages)
    load = Counter(holder for page in pages for holders in page for holder in holders)
    together: Counter[tuple[int, int]] = Counter()
    for page in pages:
        readers = {holder for holders in page for holder in holders}
        for holders in page:
            while len(holders) < SEATS and (free := [other for other in validators if other not in holders]):
                partner = holders[0] if holders else 0
                _, _, chosen = min(
                    (other not in readers, load[other] + together[partner, other], other) for other in free
                )
                if holders:
                    together.update([(partner, chosen), (chosen, partner)])
                holders.append(chosen)
                readers.add(chosen)
                load[chosen] += 1
