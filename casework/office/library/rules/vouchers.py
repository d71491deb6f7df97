"""Interim payments on a cost-plus-fixed-fee contract (FAR 52.216-7 and 52.216-8)."""

from datetime import date
from decimal import Decimal

from casework.office.library.figures import after, rounded


def is_billable_unpaid(*, requested: date, scheduled: date, delinquent: bool) -> bool:
    return not delinquent and scheduled <= after(requested, 30)


def is_pension_billable(*, quarter_end: date, funded: date) -> bool:
    return funded <= after(quarter_end, 30)


def indirect_costs(*, labor: Decimal, direct: Decimal, overhead_percent: int, general_percent: int) -> Decimal:
    """Overhead on labor, and general and administrative expense on `direct`, which includes labor, plus overhead."""
    overhead = rounded(labor * overhead_percent / 100)
    return overhead + rounded((direct + overhead) * general_percent / 100)


def reserve_limit(fixed_fee: Decimal) -> Decimal:
    return min(rounded(fixed_fee * 15 / 100), Decimal(100_000))


def fee_withheld(*, earned: Decimal, fixed_fee: Decimal, reserve: Decimal) -> Decimal:
    return min(rounded(earned * 15 / 100), max(reserve_limit(fixed_fee) - reserve, Decimal(0)))
