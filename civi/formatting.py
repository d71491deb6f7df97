"""Numbers as pages and reports print them. What is not defined is a dash, never a zero."""

from collections.abc import Sequence

MISSING = "–"


def percent(share: float | None, places: int = 1) -> str:
    return f"{share * 100:.{places}f}%" if isinstance(share, int | float) else MISSING


def points(difference: float | None) -> str:
    """A difference of two shares, in signed percentage points."""
    return f"{difference * 100:+z.1f}".replace("-", "−") if isinstance(difference, int | float) else MISSING


def decimal(value: float | None, places: int = 2) -> str:
    return f"{value:z.{places}f}".replace("-", "−") if isinstance(value, int | float) else MISSING


def percent_range(interval: Sequence[float] | None) -> str:
    return f"{interval[0] * 100:.1f}–{interval[1] * 100:.1f}" if interval else MISSING


def money(amount: float | None) -> str:
    if not isinstance(amount, int | float):
        return "unknown"
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def duration(seconds: float | None) -> str:
    if not isinstance(seconds, int | float):
        return MISSING
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def money_range(cost: tuple[float, float] | None) -> str:
    if cost is None:
        return "unknown"
    return " to ".join(dict.fromkeys(map(money, cost))) if cost[1] else "free"


def duration_range(seconds: tuple[float, float]) -> str:
    low, high = seconds
    if high < 60:
        return "under a minute"
    return f"up to {duration(high)}" if low < 60 else " to ".join(dict.fromkeys(map(duration, seconds)))
