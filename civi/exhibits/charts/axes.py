"""Scales, their ticks, and the column of names that most charts have on the left."""

import math
from collections.abc import Iterable
from itertools import accumulate

from civi.exhibits.charts.shapes import LINE_HEIGHT, Drawing, label_lines, width_of
from civi.exhibits.entries import Entry, Rows, proportion
from civi.formatting import decimal, money, percent, points

NAMES_WIDTH = 300
LEAST_SPAN = 0.1
"""Of an axis of shares, so that a trifling difference does not fill the chart."""


class Scale:
    """Round limits that hold every entry and its interval, laid between two pixel positions."""

    def __init__(self, entries: Iterable[Entry], start: float, end: float, *, from_zero: bool = False) -> None:
        known = [entry for entry in entries if entry.number is not None]
        values = [float(value or 0) for entry in known for value in (entry.value, *(entry.interval or ()))]
        low, high = min(values + [0] * from_zero, default=0), max(values + [0] * from_zero, default=1)
        self._show = known[0].show if known else percent
        if self._show in (percent, proportion) and high - low < LEAST_SPAN:
            low = min(max((low + high - LEAST_SPAN) / 2, 0), 1 - LEAST_SPAN)
            high = low + LEAST_SPAN
        elif high - low < 1e-9:
            low, high = min(low, 0), max(high, 0) or 1
        magnitude = 10 ** math.floor(math.log10((high - low) / 6))
        self._step = next(magnitude * size for size in (1, 2, 5, 10) if (high - low) / (magnitude * size) <= 6.001)
        first, last = math.floor(low / self._step + 1e-9), math.ceil(high / self._step - 1e-9)
        self._ticks = [tick * self._step for tick in range(first, last + 1)]
        self.start, self.end = start, end

    def __call__(self, value: float) -> float:
        low, high = self._ticks[0], self._ticks[-1]
        return self.start + (value - low) / (high - low) * (self.end - self.start)

    def _label(self, tick: float) -> str:
        places = max(0, -math.floor(math.log10(self._step) + 1e-9))
        if self._show is percent:
            return percent(tick, max(0, places - 2))
        if self._show is points:
            return decimal(tick * 100, max(0, places - 2))
        if self._show is money:
            return f"${tick:,.{places and max(places, 2)}f}"
        return decimal(tick, places)

    def draw_across(self, drawing: Drawing, top: float, bottom: float, title: str) -> None:
        for tick in self._ticks:
            drawing.line((self(tick), top), (self(tick), bottom))
            drawing.write(self(tick), bottom + 12, self._label(tick), tone="muted", anchor="middle", size=12)
        drawing.write((self.start + self.end) / 2, bottom + 33, title, tone="muted", anchor="middle")
        drawing.height = bottom + 46

    def draw_upwards(self, drawing: Drawing, left: float, right: float, title: str) -> None:
        for tick in self._ticks:
            drawing.line((left, self(tick)), (right, self(tick)))
            drawing.write(left - 8, self(tick), self._label(tick), tone="muted", anchor="end", size=12)
        drawing.write(4, self.end - 22, title, tone="muted")


def name_lines(name: Entry, width: float = NAMES_WIDTH) -> list[str]:
    return label_lines(f"{name.text} [{name.detail}]" if name.detail else name.text, width)


class NamedRows:
    """Writes names down the left. Each row is as tall as its name needs."""

    def __init__(self, drawing: Drawing, table: Rows, top: float, least_height: float) -> None:
        lines = [name_lines(row[0]) for row in table]
        self.edges = list(accumulate((max(least_height, LINE_HEIGHT * len(own) + 8) for own in lines), initial=top))
        self.middles = [(self.edges[row] + self.edges[row + 1]) / 2 for row in range(len(table))]
        self.top, self.bottom = top, self.edges[-1]
        self.left = max(width_of(line) for own in lines for line in [*own, ""]) + 24
        for middle, own in zip(self.middles, lines, strict=True):
            drawing.write(self.left - 18, middle, *own, anchor="end")
