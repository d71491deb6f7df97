"""An exhibit: a finding, the table behind it and perhaps a chart. Pages, downloads and reports all draw from these."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from civi.formatting import MISSING, decimal, percent, percent_range, points
from civi.statistics.proportions import Interval
from evaluation.results.facts import RunFacts
from evaluation.results.metrics import Rate, count

if TYPE_CHECKING:
    from evaluation.results.charts.shapes import Drawing
    from evaluation.results.scope import Scope


class Action(NamedTuple):
    """A button that posts to `url`. Only live pages show it."""

    label: str
    url: str
    fields: dict[str, Any]


@dataclass(frozen=True)
class Entry:
    """One place in a table. Files hold `value` unrounded; people read `text`."""

    value: float | str | None = None
    show: Callable[[Any], str] = str
    interval: Interval | None = None
    n: int | None = None
    url: str = ""
    note: str = ""
    actions: Sequence[Action] = ()
    parts: "Sequence[Entry]" = ()
    """The items of a list, where each has a link of its own."""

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
        """Small print: the interval, n and any note."""
        parts = [self._range if self.value is not None else "", f"n = {self.n:,}" if self.n else "", self.note]
        return ", ".join(filter(None, parts))

    @property
    def _range(self) -> str:
        if not self.interval:
            return ""
        return percent_range(self.interval) if self.show is percent else " to ".join(map(self.show, self.interval))


Rows = Sequence[Sequence[Entry]]
"""The first entry of each row names it."""


@dataclass(frozen=True)
class Exhibit:
    """Without rows, `finding` says what to do to get some."""

    title: str
    finding: str
    columns: Sequence[str] = ()
    rows: Rows = ()
    totals: Rows = ()
    chart: "Drawing | None" = None
    notes: Sequence[str] = ()
    runs: list[RunFacts] = field(default_factory=list)
    basis: str = ""
    slug: str = ""

    @property
    def formats(self) -> dict[str, str]:
        return {"csv": "CSV", "tex": "LaTeX"} | ({"svg": "SVG", "pdf": "PDF", "png": "PNG"} if self.chart else {})

    @property
    def headings(self) -> list[tuple[str, bool]]:
        """Each column's title, and whether it holds numbers."""
        return [(title, any(row[at].is_number for row in self.rows)) for at, title in enumerate(self.columns)]


def whole(number: int) -> str:
    return f"{number:,}"


def proportion(value: float) -> str:
    return decimal(value, 3)


def of_count(number: int | None, url: str = "") -> Entry:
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


def of_run(scope: "Scope", run: RunFacts) -> Entry:
    """A run's name, marked if it has not answered all the questions in view."""
    scored, unscored = count(run["scored"] & scope.mask), count(run["unscored"] & scope.mask)
    note = f"partial: {scored:,} of {count(scope.mask):,} scored" if scored < count(scope.mask) else ""
    note += f", {unscored:,} unscored" if unscored else ""
    return Entry(run.name, url=scope.answers([run]), note=note)


def full_name(run: RunFacts) -> str:
    return f"{run.name} [{run.run.condition}]"


def gap(difference: float | None) -> str:
    """The size of a difference, for a sentence."""
    return f"{abs(difference) * 100:.1f} points" if difference is not None else MISSING


def margin(lead: float) -> str:
    """How one stands to another, for a sentence. A tie is neither ahead nor behind."""
    return f"{gap(lead)} {'ahead of' if lead > 0 else 'behind'}" if round(lead, 9) else "level with"


def listed(words: Iterable[str]) -> str:
    *most, last = words
    return f"{', '.join(most)} and {last}" if most else last


def padded(entries: Sequence[Entry], width: int) -> list[Entry]:
    return [*entries, *[Entry("")] * (width - len(entries))]
