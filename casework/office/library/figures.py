"""Amounts and dates, as the library rounds and writes them."""

from collections.abc import Iterable
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal


def rounded(value: Decimal | int, places: int = 2) -> Decimal:
    """The value rounded to the cent by default, with a half going up."""
    return Decimal(value).quantize(Decimal(10) ** -places, ROUND_HALF_UP)


def total(amounts: Iterable[Decimal | int]) -> Decimal:
    return sum(map(Decimal, amounts), Decimal(0))


def usd(amount: Decimal | int) -> str:
    return f"{'-' if amount < 0 else ''}${rounded(abs(Decimal(amount))):,}"


def long_date(day: date) -> str:
    return f"{day:%B} {day.day}, {day.year}"


def after(day: date, days: int) -> date:
    return day + timedelta(days)
