"""An immediate FERS annuity: 5 USC 8411, 8412, 8415 and 8419. Ages and service are in whole months."""

from collections.abc import Sequence
from decimal import Decimal

from casework.office.library.figures import rounded


def eligibility(age: int, service: int, minimum_age: int) -> str:
    """One of "unreduced", "reduced" and "not_eligible". `service` leaves sick leave out."""
    if any(age >= least and service >= years * 12 for least, years in ((62 * 12, 5), (60 * 12, 20), (minimum_age, 30))):
        return "unreduced"
    return "reduced" if age >= minimum_age and service >= 120 else "not_eligible"


def sick_leave_days(hours: int) -> int:
    return hours * 360 // 2087


def high_three(rates: Sequence[tuple[int, int]]) -> Decimal:
    """The highest average over 1,080 days in a row, from each annual rate with its days, in order."""
    daily = [rate for rate, days in rates for _ in range(days)]
    best = window = sum(daily[:1080])
    for leaving, entering in zip(daily, daily[1080:], strict=False):
        window += entering - leaving
        best = max(best, window)
    return rounded(Decimal(best) / 1080)


def percent_a_year(age: int, service: int) -> Decimal:
    return Decimal("1.1") if age >= 62 * 12 and service >= 240 else Decimal(1)


def basic_annuity(average_pay: Decimal, months: int, percent: Decimal) -> Decimal:
    return rounded(average_pay * months * percent / 1200)


def after_age_reduction(annuity: Decimal, months_under_62: int) -> Decimal:
    return rounded(annuity * (1200 - 5 * months_under_62) / 1200)


def after_survivor_election(annuity: Decimal, election: str) -> Decimal:
    return rounded(annuity * {"full": 90, "half": 95, "none": 100}[election] / 100)
