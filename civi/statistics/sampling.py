"""Seeded subsets, proportional to the size of each stratum."""

import hashlib
from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

from civi.errors import Refused

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


def largest_remainder(sizes: Mapping[K, int], total: int) -> dict[K, int]:
    """Share `total` in proportion to `sizes`. A tie goes to the larger stratum, then to the first key as text."""
    population = sum(sizes.values())
    if not 0 <= total <= population:
        raise Refused(f"A subset of {total:,} cannot be drawn from {population:,}.")
    if not total:
        return dict.fromkeys(sizes, 0)
    shares = {key: size * total // population for key, size in sizes.items()}
    by_claim = sorted(sizes, key=lambda key: (-(sizes[key] * total % population), -sizes[key], str(key)))
    for key in by_claim[: total - sum(shares.values())]:
        shares[key] += 1
    return shares


def stratified_sample(strata: Mapping[K, Sequence[T]], size: int, *, seed: int) -> list[T]:
    """The draw depends only on the seed, each key as text, and the order of the items within each stratum.

    Positions are ranked by SHA-256, because `random.sample` may draw differently in a later Python.
    """
    shares = largest_remainder({key: len(items) for key, items in strata.items()}, size)
    sample: list[T] = []
    for key in sorted(strata, key=str):
        items = strata[key]
        tickets = sorted((hashlib.sha256(f"{seed}/{key}/{at}".encode()).digest(), at) for at in range(len(items)))
        sample += [items[at] for at in sorted(at for _, at in tickets[: shares[key]])]
    return sample
