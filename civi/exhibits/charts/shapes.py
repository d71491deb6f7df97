"""A drawing: polygons, lines and text, in pixels from the top left."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from civi.exhibits.entries import Entry

WIDTH = 860
FONT_SIZE = 13
LINE_HEIGHT = 16
CHARACTER_WIDTH = 0.6
"""In font sizes. Generous, because the reader's font is unknown."""
LONGEST_LABEL = 130

# The colours of print. On a page, exhibits.css gives each tone its colour for light and dark.
TONES = {
    "ink": "#1c2321",
    "muted": "#58615d",
    "line": "#dfdfd8",
    "paper": "#ffffff",
    "first": "#155e63",
    "second": "#b45309",
    "third": "#6d4aa8",
    "fourth": "#b0265c",
    "fifth": "#5a6b12",
    "faint": "#9aa09a",
}
SERIES_TONES = ["first", "second", "third", "fourth"]
# Corners, the first corner's angle, and the radius that makes the markers look equally heavy.
_MARKERS = [(20, 0, 4.6), (4, 45, 5.8), (3, -90, 6.2), (4, 0, 6.0), (3, 90, 6.2)]

Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]


class Shape(NamedTuple):
    points: Sequence[Point]
    tone: str
    width: float = 0
    """Of a line. A shape without one is filled."""
    dashed: bool = False
    opacity: float = 1


class Text(NamedTuple):
    x: float
    baseline: float
    text: str
    tone: str
    anchor: Anchor
    size: float
    bold: bool


class Link(NamedTuple):
    """An area that leads to the answers behind what is drawn there. Only live pages use it."""

    x: float
    y: float
    width: float
    height: float
    url: str
    tip: str


def wrapped(text: str, width: float, size: float = FONT_SIZE) -> list[str]:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return textwrap.wrap(printable, max(int(width / (size * CHARACTER_WIDTH)), 1))


def label_lines(text: str, width: float) -> list[str]:
    """A very long name loses its middle: what tells runs apart is at the end."""
    half = LONGEST_LABEL // 2
    return wrapped(text if len(text) <= LONGEST_LABEL else f"{text[:half]}…{text[-half:]}", width)


def width_of(text: str) -> float:
    return len(text) * FONT_SIZE * CHARACTER_WIDTH


@dataclass
class Drawing:
    height: float = 0
    shapes: list[Shape] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    width: float = WIDTH
    narrow: "Drawing | None" = None
    """The same figures for a phone. Without one, a phone shows the table alone."""

    def link(self, x: float, y: float, width: float, height: float, entry: Entry, *names: str) -> None:
        """`names` say what the entry is a figure of."""
        if entry.url:
            tip = f"{' · '.join(filter(None, names))}: {entry.text}" + f" ({entry.detail})" * bool(entry.detail)
            self.links.append(Link(x, y, width, height, entry.url, tip))

    def line(self, *points: Point, tone: str = "line", width: float = 1, dashed: bool = False) -> None:
        self.shapes.append(Shape(points, tone, width, dashed))

    def box(self, x: float, y: float, width: float, height: float, tone: str, opacity: float = 1) -> None:
        corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
        self.shapes.append(Shape(corners, tone, opacity=opacity))

    def marker(self, x: float, y: float, series: int = 0) -> None:
        """Each series has its own outline as well as its own colour."""
        corners, start, radius = _MARKERS[series % len(_MARKERS)]
        angles = [math.radians(start + 360 * corner / corners) for corner in range(corners)]
        points = [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]
        self.shapes.append(Shape(points, series_tone(series)))

    def write(
        self,
        x: float,
        y: float,
        *lines: str,
        tone: str = "ink",
        anchor: Anchor = "start",
        size: float = FONT_SIZE,
        bold: bool = False,
    ) -> None:
        """The lines are centred on `y`."""
        for number, text in enumerate(lines):
            baseline = y + (number - (len(lines) - 1) / 2) * LINE_HEIGHT + size * 0.35
            self.texts.append(Text(x, baseline, text, tone, anchor, size, bold))

    def captioned(self, caption: str) -> "Drawing":
        """A copy with small print beneath."""
        lines = wrapped(caption, WIDTH - 8, 11)
        copy = replace(self, height=self.height + LINE_HEIGHT * len(lines) + 12, texts=list(self.texts))
        copy.write(4, (self.height + copy.height) / 2, *lines, tone="muted", size=11)
        return copy


def series_tone(series: int) -> str:
    return SERIES_TONES[series % len(SERIES_TONES)]
