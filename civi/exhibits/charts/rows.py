"""Charts with a named row for each run or group: dots with intervals, stacked bars and heat maps."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from civi.exhibits.charts._narrow import narrow_dots
from civi.exhibits.charts.axes import NamedRows, Scale
from civi.exhibits.charts.shapes import LINE_HEIGHT, WIDTH, Drawing, series_tone, width_of, wrapped
from civi.exhibits.entries import Entry, Rows
from civi.formatting import percent

RIGHT = WIDTH - 70
NO_DATA = "no data"


class Segment(NamedTuple):
    column: int
    label: str
    letter: str
    tone: str


def _with_n(label: str, entries: Sequence[Entry]) -> str:
    sizes = {entry.n for entry in entries if entry.n}
    return f"{label} (n = {sizes.pop():,})" if len(sizes) == 1 else label


def _write_value(drawing: Drawing, y: float, entry: Entry, *, small: bool = False) -> None:
    """In the right margin, over its n where there is room."""
    with_n, text = bool(entry.n) and not small, NO_DATA if entry.number is None else entry.text
    text += entry.dagger
    drawing.write(WIDTH - 4, y - 5 * with_n, text, tone="muted", anchor="end", size=11 if small else 13)
    if with_n:
        drawing.write(WIDTH - 4, y + 8, f"n = {entry.n:,}", tone="muted", anchor="end", size=9)


def _draw_key(drawing: Drawing, labels: list[str]) -> float:
    """On as many lines as it needs. Returns its height."""
    start = max(8, WIDTH - sum(width_of(label) + 26 for label in labels))
    x, y = start, 12
    for series, label in enumerate(labels):
        if x + width_of(label) > WIDTH:
            x, y = start, y + 20
        drawing.marker(x, y, series)
        drawing.write(x + 11, y, label)
        x += width_of(label) + 26
    return y + 14 if labels else 0


def dots(table: Rows, columns: Mapping[str, int], axis: str, reference: tuple[str, Entry] | None = None) -> Drawing:
    """Each row has a marker for each of `columns`. `reference` is a labelled line through all rows."""
    series = {label: [row[column] for row in table] for label, column in columns.items()}
    drawing, several = Drawing(narrow=narrow_dots(table, columns, axis, reference)), len(series) > 1
    series = {_with_n(label, own): own for label, own in series.items()}
    rows = NamedRows(
        drawing,
        table,
        6 + _draw_key(drawing, list(series) if several else []) + 20 * bool(reference and reference[0]),
        12 * len(series) + 19,
    )
    entries = [entry for own in series.values() for entry in own]
    scale = Scale([*entries, *(reference[1:] if reference else ())], rows.left, RIGHT)
    scale.draw_across(drawing, rows.top, rows.bottom, axis)
    if reference and (value := reference[1].number) is not None:
        if band := reference[1].interval:
            drawing.box(
                scale(band.low), rows.top, scale(band.high) - scale(band.low), rows.bottom - rows.top, "faint", 0.18
            )
        drawing.line((scale(value), rows.top - 2), (scale(value), rows.bottom), tone="ink", width=1.3, dashed=True)
        if label := reference[0] and f"{reference[0]} {reference[1].text}":
            drawing.write(min(scale(value), WIDTH - width_of(label) / 2), rows.top - 12, label, anchor="middle")
            drawing.link(scale(value) - 60, rows.top - 22, 120, 20, reference[1], reference[0])
    height = 12 if several else 26
    for index, (label, own) in enumerate(zip(columns, series.values(), strict=True)):
        for row, middle, entry in zip(table, rows.middles, own, strict=True):
            y = middle + 12 * (index - (len(series) - 1) / 2)
            if (value := entry.number) is not None:
                if entry.interval:
                    drawing.line(*[(scale(end), y) for end in entry.interval], tone=series_tone(index), width=1.6)
                drawing.marker(scale(value), y, index)
            _write_value(drawing, y, entry, small=several)
            drawing.link(rows.left - 8, y - height / 2, WIDTH - rows.left + 8, height, entry, row[0].text, label)
    for edge in rows.edges[1:-1] if several else ():
        drawing.line((rows.left, edge), (WIDTH - 4, edge))
    return drawing


def bars(table: Rows, length_column: int, segments: Sequence[Segment], axis: str) -> Drawing:
    """Each bar is split in proportion to the counts in the segments' columns."""
    drawing, totals = Drawing(), [row[length_column] for row in table]
    counts = [[row[segment.column].number or 0 for segment in segments] for row in table]
    rows = NamedRows(drawing, table, 34, 34)
    scale = Scale(totals, rows.left, RIGHT, from_zero=True)
    scale.draw_across(drawing, rows.top, rows.bottom, axis)

    def piece(x: float, y: float, width: float, segment: Segment, text: str) -> None:
        drawing.box(x, y - 10, width, 20, segment.tone)
        drawing.line((x + width, y - 10), (x + width, y + 10), tone="paper")
        if fitting := next((words for words in (text, segment.letter) if width_of(words) + 1 < width), ""):
            drawing.write(x + width / 2, y, fitting, tone="paper", anchor="middle", size=11, bold=True)

    x = WIDTH - sum(width_of(segment.label) + 42 for segment in segments)
    for segment in segments:
        piece(x, 13, 20, segment, segment.letter)
        drawing.write(x + 25, 13, segment.label)
        x += width_of(segment.label) + 42
    for row, y, parts, total in zip(table, rows.middles, counts, totals, strict=True):
        x, value = rows.left, total.number
        for segment, part in zip(segments, parts, strict=True):
            if part and value:
                width = (scale(value) - rows.left) * part / sum(parts)
                piece(x, y, width, segment, f"{segment.letter} {row[segment.column].text}")
                drawing.link(x, y - 10, width, 20, row[segment.column], row[0].text, segment.label)
                x += width
        if total.interval:
            drawing.line(*[(scale(end), y + 13) for end in total.interval], tone="ink", width=1.3)
        _write_value(drawing, y, total)
        drawing.link(RIGHT + 6, y - 14, WIDTH - RIGHT - 6, 28, total, row[0].text)
    return drawing


def heat_map(table: Rows, columns: Sequence[str], measure: str = "accuracy") -> Drawing:
    """Shares, each printed in its own box. A box without data is left empty."""
    drawing, grid = Drawing(), [row[1:] for row in table]
    top = 12 + LINE_HEIGHT * (2 if len(columns) <= 4 else 4)
    rows = NamedRows(drawing, table, top, 38)
    left = rows.left - 8
    width = (WIDTH - left) / len(columns)
    size = 13 if width > 100 else 9
    values = [value for row in grid for entry in row if (value := entry.number) is not None]
    low, high = min(values, default=0), max(values, default=1)
    for column, title in enumerate(columns):
        x, lines = left + width * (column + 0.5), wrapped(title, width - 4, size)
        drawing.write(x, top - 4 - LINE_HEIGHT * len(lines) / 2, *lines, anchor="middle", size=size)
        for row, y in enumerate(rows.middles):
            entry = grid[row][column]
            if (value := entry.number) is None:
                drawing.write(x, y, NO_DATA, tone="muted", anchor="middle", size=11)
                continue
            depth = (value - low) / (high - low) if high > low else 0.5
            height = rows.edges[row + 1] - rows.edges[row]
            box = x - width / 2 + 1, y - height / 2 + 1, width - 2, height - 2
            drawing.box(*box, "first", 0.06 + 0.42 * depth)
            drawing.link(*box, entry, table[row][0].text, title)
            drawing.write(x, y - 6, entry.text + entry.dagger, anchor="middle", bold=True)
            drawing.write(x, y + 9, f"n = {entry.n:,}" if entry.n else "", anchor="middle", size=10)
    key = f"Stronger shading is higher {measure}, from {percent(low)} to {percent(high)}"
    drawing.write((left + WIDTH) / 2, rows.bottom + 16, key, tone="muted", anchor="middle")
    drawing.height = rows.bottom + 30
    return drawing
