"""A chain of yes-or-no steps, each with one way out."""

from collections.abc import Sequence
from typing import NamedTuple

from civi.exhibits.charts.shapes import WIDTH, Drawing, Shape, wrapped
from civi.exhibits.entries import Entry

BOX_WIDTH, BOX_HEIGHT, LOWER = 136, 84, 138
_LEAST_GAP = 30


class Box(NamedTuple):
    words: str
    figure: str
    tone: str = "faint"
    url: str = ""


def flow(steps: Sequence[tuple[Box, Box]], end: Box) -> Drawing:
    """Each step is a question and where "no" leads. "Yes" leads to the next step, and at last to `end`."""
    width = min(BOX_WIDTH, (WIDTH - 4 - _LEAST_GAP * len(steps)) / (len(steps) + 1))
    drawing, pitch = Drawing(LOWER + BOX_HEIGHT + 4), (WIDTH - width - 4) / len(steps)

    def put(x: float, y: float, box: Box) -> None:
        drawing.box(x, y, width, BOX_HEIGHT, box.tone, 0.16)
        drawing.box(x, y, width, 3, box.tone)
        drawing.write(x + width / 2, y + 31, *wrapped(box.words, width - 4), anchor="middle")
        drawing.write(x + width / 2, y + 68, box.figure, anchor="middle", bold=True)
        drawing.link(x, y, width, BOX_HEIGHT, Entry(box.figure, url=box.url), box.words)

    for number, (question, way_out) in enumerate(steps):
        left = 2 + number * pitch
        put(left, 2, question)
        put(left, LOWER, way_out)
        x, y, tip = left + width / 2, 2 + BOX_HEIGHT / 2, left + pitch
        drawing.line((left + width, y), (tip - 6, y), tone="muted", width=1.3)
        drawing.shapes.append(Shape([(tip, y), (tip - 8, y - 4), (tip - 8, y + 4)], "muted"))
        drawing.write((left + width + tip) / 2 - 2, y - 12, "yes", tone="muted", anchor="middle", size=12)
        drawing.line((x, 2 + BOX_HEIGHT), (x, LOWER - 6), tone="muted", width=1.3)
        drawing.shapes.append(Shape([(x, LOWER), (x - 4, LOWER - 8), (x + 4, LOWER - 8)], "muted"))
        drawing.write(x + 8, (BOX_HEIGHT + LOWER) / 2, "no", tone="muted", size=12)
    put(2 + len(steps) * pitch, 2, end)
    return drawing
