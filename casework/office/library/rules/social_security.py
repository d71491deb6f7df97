"""Social Security benefit amounts: 42 USC 402, 403, 415 and 423."""

from collections.abc import Iterable, Mapping
from datetime import date
from decimal import ROUND_FLOOR, Decimal
from fractions import Fraction
from itertools import pairwise

PIA_BENDS = {2022: (1024, 6172), 2023: (1115, 6721), 2024: (1174, 7078), 2025: (1226, 7391), 2026: (1286, 7749)}
MAXIMUM_BENDS = {
    2022: (1308, 1889, 2463),
    2023: (1425, 2056, 2682),
    2024: (1500, 2166, 2825),
    2025: (1567, 2262, 2950),
    2026: (1643, 2371, 3093),
}


def down_to_dime(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.1"), ROUND_FLOOR)


def computation_years(birth_year: int, eligibility_year: int, *, disabled: bool) -> int:
    """How many years of earnings are averaged, for a worker who was disabled or died before 62."""
    elapsed = eligibility_year - (birth_year + 22)
    return max(2, elapsed - (min(5, elapsed // 5) if disabled else 5))


def average_monthly_earnings(indexed: Iterable[Decimal], years: int) -> int:
    """The AIME, from each year's indexed earnings."""
    return int(sum(sorted(indexed, reverse=True)[:years]) // (12 * years))


def _banded(amount: Decimal, bends: tuple[int, ...], percents: tuple[int, ...]) -> Decimal:
    edges = [Decimal(0), *(min(amount, Decimal(bend)) for bend in bends), amount]
    parts = ((high - low) * percent / 100 for (low, high), percent in zip(pairwise(edges), percents, strict=True))
    return down_to_dime(sum(parts, Decimal(0)))


def primary_amount(aime: int, bends: tuple[int, ...]) -> Decimal:
    """The PIA."""
    return _banded(Decimal(aime), bends, (90, 32, 15))


def family_maximum(pia: Decimal, bends: tuple[int, ...]) -> Decimal:
    return _banded(pia, bends, (150, 272, 134, 175))


def disability_maximum(aime: int, pia: Decimal) -> Decimal:
    return down_to_dime(min(max(aime * Decimal("0.85"), pia), pia * Decimal("1.5")))


def with_increases(amount: Decimal, percents: Iterable[Decimal]) -> Decimal:
    """The amount after each cost-of-living increase in turn."""
    for percent in percents:
        amount = down_to_dime(amount * (100 + percent) / 100)
    return amount


def shares_within(
    available: Decimal, rates: Mapping[str, Decimal], own_benefits: Mapping[str, Decimal] | None = None
) -> dict[str, Decimal]:
    """Each rate, cut in proportion to fit what is available. What an own benefit displaces goes to the others."""
    total = sum(rates.values())
    shares = {name: down_to_dime(min(rate, rate * available / total)) for name, rate in rates.items()}
    if not own_benefits:
        return shares
    offset = {name: max(Decimal(0), shares[name] - own) for name, own in own_benefits.items()}
    others = {name: rate for name, rate in rates.items() if name not in offset}
    return shares_within(available - sum(offset.values()), others) | offset


def reduced_for_age(amount: Decimal, months_early: int) -> Decimal:
    """A widow's or widower's benefit, where the full age is 67: 28.5% less at 60, and evenly less between."""
    kept = 1 - Fraction(285, 1000) * Fraction(months_early, 84)
    return down_to_dime(amount * kept.numerator / kept.denominator)


def months_after(day: date, months: int) -> date:
    """The first day of the month that lies so many months after the day's own."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, 1)


def first_disability_month(onset: date, applied: date) -> date:
    """After five full months of disability, and at most twelve months before the application."""
    return max(months_after(onset, 5 if onset.day == 1 else 6), months_after(applied, -12))
