"""Charts with an upright axis: slopes, lines over time and scatter plots. Runs are named beside their marks."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from civi.exhibits.charts._narrow import narrow_dots
from civi.exhibits.charts.axes import NAMES_WIDTH, Scale, name_lines
from civi.exhibits.charts.shapes import LINE_HEIGHT, WIDTH, Drawing, Point, series_tone, width_of
from civi.exhibits.entries import Entry, Rows

LEFT, RIGHT, TOP = 56, WIDTH - NAMES_WIDTH - 50, 40


def _bottom(names: Sequence[Entry]) -> float:
    return TOP + max(280, sum(LINE_HEIGHT * len(name_lines(name)) + 6 for name in names))


def _name_marks(
    drawing: Drawing, marks: list[tuple[Point, Entry, int | None]], bottom: float, right: float = RIGHT
) -> None:
    """Names go down the right, each as near to its mark's height as the others allow, with a line to it."""
    marks = sorted(marks, key=lambda mark: mark[0][1])
    heights = [LINE_HEIGHT * len(name_lines(name)) + 6 for _, name, _ in marks]
    tops, floor = [], TOP - 10.0
    for ((_, y), _, _), height in zip(marks, heights, strict=True):
        tops.append(max(floor, y - height / 2))
        floor = tops[-1] + height
    ceiling = bottom + 10
    for (point, name, series), top, height in reversed(list(zip(marks, tops, heights, strict=True))):
        ceiling = min(top, ceiling - height)
        y = ceiling + height / 2
        drawing.line(point, (right + 4, point[1]), (right + 30, y), tone="faint", width=0.7, dashed=True)
        if series is not None:
            drawing.marker(right + 38, y, series)
        else:
            drawing.line((right + 31, y), (right + 44, y), tone="ink", width=2.4, dashed=True)
        drawing.write(right + 49, y, *name_lines(name), bold=series is None)
        drawing.link(right + 30, ceiling, WIDTH - right - 30, height, name, "All answers")


def slopes(table: Rows, groups: Sequence[str], means: Sequence[Entry], axis: str) -> Drawing:
    """A line for each row across the groups, and a dashed one for their mean. A line breaks where data is missing."""
    drawing, (mean_name, *mean) = Drawing(), means
    names, lines = [row[0] for row in table], [row[1:] for row in table]
    bottom = _bottom([*names, mean_name])
    scale = Scale([entry for line in lines for entry in line], bottom, TOP)
    scale.draw_upwards(drawing, LEFT, RIGHT, axis)
    xs = [LEFT + (RIGHT - LEFT) * (group + 0.5) / len(groups) for group in range(len(groups))]
    for x, group, entry in zip(xs, groups, mean, strict=True):
        drawing.write(x, bottom + 16, group, anchor="middle")
        drawing.write(x, bottom + 31, f"n = {entry.n or 0:,}", tone="muted", anchor="middle", size=10)
    marks: list[tuple[Point, Entry, int | None]] = []
    every: list[tuple[Entry, Sequence[Entry], int | None]] = [*zip(names, lines, range(len(names)), strict=True)]
    for name, line, series in every + [(mean_name, mean, None)] * (len(names) > 1):
        # Set a little apart, so that intervals do not hide each other.
        shift = 0 if series is None else (series - (len(names) - 1) / 2) * min(7, 70 / len(names))
        previous = last = None
        for x, group, entry in zip(xs, groups, line, strict=True):
            point = None if (value := entry.number) is None else (x + shift, scale(value))
            if point and previous and series is None:
                drawing.line(previous, point, tone="ink", width=2.4, dashed=True)
            if point and series is not None:
                if previous:
                    drawing.line(previous, point, tone=series_tone(series))
                if entry.interval:
                    drawing.line(*[(point[0], scale(end)) for end in entry.interval], tone=series_tone(series))
                drawing.marker(*point, series)
                drawing.write(point[0] + 6, point[1] - 6, *entry.dagger)
                drawing.link(point[0] - 7, point[1] - 7, 14, 14, entry, name.text, group)
            previous, last = point, point or last
        if last:
            marks.append((last, name, series))
    _name_marks(drawing, marks, bottom)
    drawing.height = bottom + 42
    drawing.narrow = narrow_dots(table, {group: at for at, group in enumerate(groups, 1)}, axis)
    return drawing


def timeline(lines: Sequence[tuple[Entry, Sequence[tuple[datetime, Entry]]]], axis: str) -> Drawing:
    """Each line is a name and its figures, oldest first."""
    drawing, bottom = Drawing(), _bottom([name for name, _ in lines])
    right = min(WIDTH - 60 - max(width_of(text) for name, _ in lines for text in name_lines(name)), WIDTH - 140)
    times = [time for _, line in lines for time, _ in line]
    start, span = min(times), max(max(times) - min(times), timedelta(seconds=1))
    scale = Scale([entry for _, line in lines for _, entry in line], bottom, TOP)
    scale.draw_upwards(drawing, LEFT, right, axis)

    def across(time: datetime) -> float:
        return LEFT + 44 + (right - LEFT - 88) * ((time - start) / span)

    free_from = 0.0
    for time in sorted(times):
        if (x := across(time)) >= free_from:
            drawing.line((x, bottom), (x, bottom + 5), tone="muted")
            clock = [f"{time:%H:%M}"] * (span < timedelta(days=3))
            drawing.write(
                x, bottom + 16 + 8 * len(clock), f"{time:%Y-%m-%d}", *clock, tone="muted", anchor="middle", size=12
            )
            free_from = x + 88
    marks: list[tuple[Point, Entry, int | None]] = []
    for series, (name, line) in enumerate(lines):
        points = [(across(time), scale(entry.number or 0)) for time, entry in line]
        drawing.line(*points, tone=series_tone(series), width=1.8)
        for (x, y), (time, entry) in zip(points, line, strict=True):
            if entry.interval:
                drawing.line(*[(x, scale(end)) for end in entry.interval], tone=series_tone(series), width=0.8)
            drawing.marker(x, y, series)
            drawing.write(x + 6, y - 6, *entry.dagger)
            drawing.link(x - 7, y - 7, 14, 14, entry, name.text, f"{time:%Y-%m-%d}")
        marks.append((points[-1], name, series))
    _name_marks(drawing, marks, bottom, right)
    drawing.height = bottom + 46
    dated = [[Entry(f"{name.text}, {time:%Y-%m-%d}"), entry] for name, line in lines for time, entry in line]
    drawing.narrow = narrow_dots(dated, {"": 1}, axis)
    return drawing


def scatter(table: Rows, x_column: tuple[int, str], y_column: tuple[int, str]) -> Drawing:
    """Each column comes with its axis's title. A row that lacks either value is left out."""
    (x_at, x_axis), (y_at, y_axis) = x_column, y_column
    known = [(row[0], row[x_at], row[y_at]) for row in table if None not in (row[x_at].number, row[y_at].number)]
    drawing, bottom = Drawing(), _bottom([name for name, _, _ in known])
    across, upwards = Scale([x for _, x, _ in known], LEFT, RIGHT), Scale([y for _, _, y in known], bottom, TOP)
    upwards.draw_upwards(drawing, LEFT, RIGHT, y_axis)
    across.draw_across(drawing, TOP, bottom, x_axis)
    marks: list[tuple[Point, Entry, int | None]] = [
        ((across(x.number or 0), upwards(y.number or 0)), name, series) for series, (name, x, y) in enumerate(known)
    ]
    _name_marks(drawing, marks, bottom)
    drawing.narrow = narrow_dots(table, {"": x_at}, x_axis)
    for series, ((point, _, _), (name, _, y)) in enumerate(zip(marks, known, strict=True)):
        if y.interval:
            drawing.line(*[(point[0], upwards(end)) for end in y.interval], tone=series_tone(series), width=1.3)
        drawing.marker(*point, series)
        drawing.link(point[0] - 9, point[1] - 9, 18, 18, y, name.text)
    return drawing
