"""Margins of error of survey estimates (the Census Bureau's ACS General Handbook, 2018, chapter 8)."""

from collections.abc import Sequence
from math import hypot, sqrt
from typing import NamedTuple


class Estimate(NamedTuple):
    value: float
    margin: float

    @property
    def lower(self) -> float:
        return self.value - self.margin


def summed(parts: Sequence[Estimate]) -> Estimate:
    """The sum of estimates. Of the zero estimates, only the largest margin counts."""
    of_zeros = max((part.margin for part in parts if not part.value), default=0)
    return Estimate(sum(part.value for part in parts), hypot(of_zeros, *(part.margin for part in parts if part.value)))


def proportion(part: Estimate, whole: Estimate) -> Estimate:
    share = part.value / whole.value
    shared = (share * whole.margin) ** 2
    radicand = part.margin**2 - shared
    return Estimate(share, sqrt(radicand if radicand >= 0 else part.margin**2 + shared) / whole.value)
