"""The cells of an exhibit's table, and a constructor for each kind of number."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from civi.formatting import MISSING, decimal, percent, percent_range, points
from civi.statistics.proportions import Interval, Rate


class Action(NamedTuple):
    """A button that posts to `url`. Only live pages show it."""

    label: str
    url: str
    fields: dict[str, Any]


@dataclass(frozen=True)
class Entry:
    """A table cell. Files hold `value` unrounded; people read `text`."""

    value: float | str | None = None
    show: Callable[[Any], str] = str
    interval: Interval | None = None
    n: int | None = None
    url: str = ""
    note: str = ""
    actions: Sequence[Action] = ()
    parts: "Sequence[Entry]" = ()
    """The items of a list, where each has a link of its own."""
    extras: "Mapping[str, Entry]" = field(default_factory=dict)
    """Further numbers, by name: small print for people, and unrounded columns of their own in CSV."""
    warning: str = ""
    """A few words on why this figure may mislead."""

    @property
    def is_number(self) -> bool:
        return self.show is not str

    @property
    def number(self) -> float | None:
        return None if isinstance(self.value, str) else self.value

    @property
    def text(self) -> str:
        return self.show(self.value) if self.value is not None else self._range or MISSING

    @property
    def detail(self) -> str:
        """Small print: the interval, n, any note and extras, and the warning."""
        return ", ".join(filter(None, [self.small_print, self.warning]))

    @property
    def dagger(self) -> str:
        """What stands for the warning in a chart."""
        return "†" if self.warning else ""

    @property
    def small_print(self) -> str:
        parts = [self._range if self.value is not None else "", f"n = {self.n:,}" if self.n else "", self.note]
        return ", ".join(filter(None, [*parts, *(extra.text for extra in self.extras.values())]))

    @property
    def _range(self) -> str:
        if not self.interval:
            return ""
        return percent_range(self.interval) if self.show is percent else " to ".join(map(self.show, self.interval))


Rows = Sequence[Sequence[Entry]]
"""The first entry of each row names it."""


def whole(number: float) -> str:
    return f"{number:,}"


def proportion(value: float) -> str:
    return decimal(value, 3)


def of_count(number: float | None, url: str = "") -> Entry:
    return Entry(number, whole, url=url if number else "")


def of_rate(rate: Rate, url: str = "", *, with_n: bool = False) -> Entry:
    return Entry(rate.value, percent, rate.interval, rate.n if with_n else None, url if rate.n else "")


def of_share(value: float | None, url: str = "") -> Entry:
    return Entry(value, percent, url=url if value is not None else "")


def of_points(value: float | None, interval: Interval | None = None, url: str = "") -> Entry:
    return Entry(value, points, interval, url=url if value is not None else "")


def of_range(value: float | None, url: str = "") -> Entry:
    return Entry(value, lambda size: points(size).removeprefix("+"), url=url if value is not None else "")


def of_parts(parts: Sequence[Entry], if_none: str) -> Entry:
    return Entry(", ".join(part.text for part in parts) or if_none, parts=parts)


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else decimal(value, 3)


def padded(entries: Sequence[Entry], width: int) -> list[Entry]:
    return [*entries, *[Entry("")] * (width - len(entries))]
