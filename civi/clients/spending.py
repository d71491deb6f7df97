"""Accounting for calls that cost money."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from civi.errors import ServiceFault


class Account(Protocol):
    """Permits calls and counts their cost. A job's `Attempt` is one. Either method may raise to stop the work."""

    def before_call(self) -> None: ...

    def spend(self, cost: float | None, /) -> None: ...


@dataclass
class CallbackAccount:
    before_call: Callable[[], None] = lambda: None
    spend: Callable[[float | None], None] = lambda cost: None


@dataclass
class _Charge:
    cost: float | None = None


@contextmanager
def paid_call(account: Account, faults: list[dict[str, Any]] | None = None) -> Iterator[_Charge]:
    """Wraps one paid call. Inside the block, make the call, set the charge's `cost` and store the result.

    A failed call that was charged is spent and added to `faults`. Its fault goes on without a `cost`, so that it
    cannot be counted twice.
    """
    account.before_call()
    charge = _Charge()
    try:
        yield charge
    except ServiceFault as fault:
        if fault.cost:
            cost, fault.cost = fault.cost, None
            if faults is not None:
                faults.append({"message": str(fault), "cost": cost})
            account.spend(cost)
        raise
    account.spend(charge.cost)
