"""Which year's funds an action is charged to (31 U.S.C. 1502, 1552 and 1553; 41 U.S.C. 3902)."""

from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

_EARLIER_NEEDS = ("change within scope", "old bill", "unrecorded award")


class Charge(NamedTuple):
    year: int
    amount: Decimal
    already_signed: bool = False
    for_cancelled_account: bool = False
    too_long: bool = False


def fiscal_year(day: date) -> int:
    return day.year + (day.month >= 10)


def is_cancelled(year: int, today: date) -> bool:
    return today > date(year + 5, 9, 30)


def year_to_charge(kind: str, *, awarded: date, today: date) -> int:
    """Anything but an earlier year's own obligation is a need of the current year."""
    if kind in _EARLIER_NEEDS and not is_cancelled(fiscal_year(awarded), today):
        return fiscal_year(awarded)
    return fiscal_year(today)


def exceeds_a_year(start: date, end: date) -> bool:
    return end >= start + relativedelta(years=1)


def certify(
    charges: Iterable[Charge], balances: Mapping[int, Decimal], cancelled_room: Decimal
) -> tuple[list[str], dict[int, Decimal]]:
    """Each charge's outcome, in order, and the balances left. `cancelled_room` is what remains of the 1% limit."""
    left, outcomes = dict(balances), []
    for charge in charges:
        if charge.too_long:
            outcome = "refuse_period"
        elif charge.for_cancelled_account and charge.amount > cancelled_room:
            outcome = "refuse_one_percent"
        elif charge.amount > left[charge.year]:
            outcome = "record_deficiency" if charge.already_signed else "refuse_funds"
        else:
            outcome = "certify"
        if not outcome.startswith("refuse"):
            left[charge.year] -= charge.amount
            cancelled_room -= charge.amount * charge.for_cancelled_account
        outcomes.append(outcome)
    return outcomes, left
