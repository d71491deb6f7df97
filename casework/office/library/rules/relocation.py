"""Travel to a new duty station by car (41 CFR 301-11, 302-4 and 302-16), at the standard rates of 2026."""

from collections.abc import Iterable
from decimal import Decimal
from math import ceil

from casework.office.library.figures import rounded, total

_MILE, _LODGING, _MEALS = Decimal("0.205"), Decimal(110), Decimal(68)


def mileage(miles: int, vehicles: int) -> Decimal:
    return rounded(miles * vehicles * _MILE)


def travel_days(miles: int, days_taken: int) -> int:
    return min(days_taken, ceil(miles / 300))


def meals(days: int) -> Decimal:
    """Three quarters of the rate on the first and the last day."""
    return _MEALS * days - _MEALS / 4 * min(days, 2)


def lodging(room_rates: Iterable[Decimal]) -> Decimal:
    return total(min(rate, _LODGING) for rate in room_rates)


def family_per_diem(employees: Decimal, *, spouse: bool, ages: Iterable[int]) -> Decimal:
    shares = [75] * spouse + [75 if age >= 12 else 50 for age in ages]
    return rounded(employees * sum(shares) / 100)


def miscellaneous(*, lump_sum: Decimal, documented: Decimal, weekly_pay: Decimal, with_family: bool) -> Decimal:
    return max(lump_sum, min(documented, weekly_pay * (2 if with_family else 1)))
