"""An exhibit's table as CSV and as plain text."""

import textwrap
from collections.abc import Callable
from typing import Any

from civi.exhibits.entries import Entry
from civi.exhibits.exhibit import Exhibit
from civi.tables import write_rows

_CSV_FIELDS: dict[str, Callable[[Entry], Any]] = {
    "": lambda entry: entry.value,
    ", 95% low": lambda entry: entry.interval and entry.interval.low,
    ", 95% high": lambda entry: entry.interval and entry.interval.high,
    ", n": lambda entry: entry.n,
    ", note": lambda entry: entry.note or None,
    ", warning": lambda entry: entry.warning or None,
}


def as_csv(exhibit: Exhibit) -> bytes:
    """Unrounded, with proportions and their differences from 0 to 1. Intervals, n and notes get their own columns."""
    rows = [*exhibit.rows, *exhibit.totals]
    columns: dict[str, list[Any]] = {}
    for at, title in enumerate(exhibit.columns):
        fields = {title + suffix: [field(row[at]) for row in rows] for suffix, field in _CSV_FIELDS.items()}
        filled = {name: values for name, values in fields.items() if any(value is not None for value in values)}
        columns |= filled or {title: fields[title]}
        for name in dict.fromkeys(name for row in rows for name in row[at].extras):
            columns[f"{title}, {name}"] = [row[at].extras.get(name, Entry()).value for row in rows]
    warnings = {"Warnings": " ".join(exhibit.warnings)} if exhibit.warnings else {}
    columns |= {
        name: [value] * len(rows) for name, value in {**exhibit.constants, **warnings, "Basis": exhibit.basis}.items()
    }
    records = (dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True))
    return b"".join(write_rows(list(columns), records, format="csv"))


def as_text(exhibit: Exhibit) -> str:
    grid = [list(exhibit.columns)] + [
        [_plain(f"{entry.text} ({entry.detail})" if entry.detail else entry.text) for entry in row]
        for row in [*exhibit.rows, *exhibit.totals]
    ]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    grid.insert(1, ["-" * width for width in widths])
    pads = [str.rjust if is_number else str.ljust for _, is_number in exhibit.headings]
    table = [
        "  ".join(pad(text, width) for pad, text, width in zip(pads, row, widths, strict=True)).rstrip() for row in grid
    ]
    notes = [paragraph(note) for note in [*exhibit.notes, exhibit.basis]]
    head = [paragraph(exhibit.finding), *(paragraph(f"Warning: {warning}") for warning in exhibit.warnings)]
    return "\n".join([exhibit.title, "=" * len(exhibit.title), *head, "", *table, "", *notes])


def paragraph(text: str) -> str:
    return textwrap.fill(_plain(text), 100, break_on_hyphens=False, break_long_words=False)


def _plain(text: str) -> str:
    """A control character in a model's name must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
