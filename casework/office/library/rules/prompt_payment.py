"""Due dates and late-payment interest (5 CFR part 1315)."""

from datetime import date
from decimal import Decimal

from casework.office.library.figures import after, rounded
from casework.office.library.rules.workdays import working_day_from


def due_date(*, received: date, delivered: date, accepted: date, days_to_return: int = 0) -> date:
    """`received` is the proper invoice's day. `days_to_return` is how long a defective one was kept before it."""
    start = max(received, min(accepted, after(delivered, 7)))
    return after(start, 30 - max(days_to_return - 7, 0))


def days_late(due: date, paid: date) -> int:
    return 0 if paid <= working_day_from(due) else (paid - due).days


def interest(principal: Decimal, percent: Decimal, days: int) -> Decimal:
    """Compounded every 30 days, for at most a year of 360 days."""
    months, rest = divmod(min(days, 360), 30)
    rate = percent / 100
    return rounded(principal * (1 + rate / 12) ** months * (1 + rate * rest / 360) - principal)


def payable(accrued: Decimal) -> Decimal:
    return accrued if accrued >= 1 else Decimal(0)
