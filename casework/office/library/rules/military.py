"""Military service dates and pay: 37 USC 205 and DoD FMR volume 7A, chapter 1."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal

from casework.office.library.figures import rounded, total
from casework.office.library.rules.service_time import days_before, days_served

ENLISTED_SUBSISTENCE = {2024: Decimal("460.25"), 2025: Decimal("465.77"), 2026: Decimal("476.95")}


def creditable_days(periods: Iterable[tuple[date, date]], lost: Iterable[tuple[date, date]]) -> int:
    return sum(days_served(*period) for period in periods) - sum(days_served(*period) for period in lost)


def pay_entry_base_date(reentered: date, prior_days: int) -> date:
    return days_before(reentered, prior_days)


def completed_years(base_date: date, day: date) -> int:
    """Years of service for pay, which go up on the base date's anniversary."""
    return day.year - base_date.year - ((day.month, day.day) < (base_date.month, base_date.day))


def month_of_pay(monthly_rates: Iterable[Decimal]) -> Decimal:
    """A month's pay, from the monthly rate in force on each of its paid days, of which there are at most 30."""
    return rounded(total(monthly_rates) / 30)
