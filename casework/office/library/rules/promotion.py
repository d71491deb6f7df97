"""Pay on promotion in the General Schedule, by the standard method of 5 CFR 531.214."""

from collections.abc import Sequence
from decimal import Decimal

from casework.office.library.figures import rounded


def waiting_weeks(step: int) -> int:
    """The wait at this step for the next within-grade increase (5 CFR 531.405)."""
    return 52 if step < 4 else 104 if step < 7 else 156


def two_steps_up(base_rates: Sequence[int], step: int) -> int:
    """The base rate plus two within-grade increases, which may pass step 10."""
    return base_rates[step - 1] + 2 * (base_rates[1] - base_rates[0])


def with_supplement(base_rate: int, *percents: Decimal) -> int:
    """The base rate with the highest of the locality and special supplements that apply."""
    return int(rounded(base_rate * (100 + max(percents)) / 100, 0))


def lowest_step_reaching(rates: Sequence[int], amount: int) -> int:
    return next((step for step, rate in enumerate(rates, 1) if rate >= amount), len(rates))


def biweekly_pay(annual_rate: int) -> Decimal:
    """Eighty hours at the hourly rate of 5 USC 5504."""
    return 80 * rounded(Decimal(annual_rate) / 2087)
