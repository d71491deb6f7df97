"""A chart for a phone: each name and its value share a line, above the mark."""

from collections.abc import Mapping

from civi.exhibits.charts.axes import Scale, name_lines
from civi.exhibits.charts.shapes import LINE_HEIGHT, Drawing, series_tone, wrapped
from civi.exhibits.entries import Entry, Rows

_WIDTH, _MARGIN, _VALUE_WIDTH = 330, 20, 56


def narrow_dots(
    table: Rows, columns: Mapping[str, int], axis: str, reference: tuple[str, Entry] | None = None
) -> Drawing:
    """Takes the same arguments as `dots`. A labelled `reference` becomes the last row."""
    drawing, y = Drawing(width=_WIDTH), 0.0
    groups = [(row[0], [(label, row[at]) for label, at in columns.items()]) for row in table]
    groups += [(Entry(reference[0]), [("", reference[1])])] if reference and reference[0] else []
    entries = [entry for _, own in groups for _, entry in own]
    scale = Scale([*entries, *(reference[1:] if reference else ())], _MARGIN, _WIDTH - _MARGIN)

    def write(lines: list[str], tone: str = "ink") -> float:
        """Returns the height of the text."""
        drawing.write(0, y + LINE_HEIGHT * len(lines) / 2, *lines, tone=tone)
        return LINE_HEIGHT * len(lines)

    for name, own in groups:
        y += 6
        y += write(name_lines(name, _WIDTH - _VALUE_WIDTH))
        for series, (label, entry) in enumerate(own):
            if len(own) > 1:
                y += write(wrapped(label, _WIDTH - _VALUE_WIDTH), "muted")
            drawing.write(_WIDTH, y - LINE_HEIGHT / 2, entry.text + entry.dagger, anchor="end", bold=True)
            drawing.line((scale.start, y + 8), (scale.end, y + 8))
            if reference and (value := reference[1].number) is not None:
                drawing.line((scale(value), y + 1), (scale(value), y + 15), tone="ink")
            if (value := entry.number) is not None:
                if entry.interval:
                    drawing.line(*[(scale(end), y + 8) for end in entry.interval], tone=series_tone(series), width=1.6)
                drawing.marker(scale(value), y + 8, series)
            y += 18
    scale.draw_across(drawing, y, y + 5, "")
    y += 28
    drawing.height = y + write(wrapped(axis, _WIDTH), "muted") + 4
    return drawing
