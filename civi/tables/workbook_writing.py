"""Writing an Excel workbook with XlsxWriter."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from civi.tables import workbook_text
from civi.tables.limits import MEGABYTE
from civi.tables.rows import as_text
from civi.tables.workbook_text import LONG_CELLS_HEADER, LONG_CELLS_SHEET
from civi.text import clean

SHEET_ROWS = 1_048_576
_EXACT_INTEGERS = 10**15


class _ExactFloat(float):
    """A float that keeps its 17th digit, which XlsxWriter's formatting would round away."""

    def __format__(self, spec: str) -> str:
        return repr(self)


class _Table:
    """Rows under a header. They go on to a new sheet when one is full."""

    def __init__(self, book: Any, title: str, header: Sequence[str]) -> None:
        self._book, self._title, self._header = book, title, header
        self._sheets = 0
        self._add_sheet()

    def _add_sheet(self) -> None:
        self._sheets += 1
        self._sheet = self._book.add_worksheet(f"{self._title} {self._sheets}" if self._sheets > 1 else self._title)
        self._sheet.freeze_panes(1, 0)
        self._rows = 0
        self.append(list(map(clean, self._header)))

    def append(self, values: Sequence[str | float]) -> None:
        if self._rows == SHEET_ROWS:
            self._add_sheet()
        for column, value in enumerate(values):
            if not isinstance(value, str):
                self._sheet.write(self._rows, column, value)
            elif value:  # `write` would take some texts for formulas or links.
                self._sheet.write_string(self._rows, column, value)
        self._rows += 1


def write_workbook(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> Iterator[bytes]:
    """The workbook's bytes. It is made in a temporary folder first, with one row in memory at a time."""
    from xlsxwriter import Workbook

    with TemporaryDirectory(prefix="civi-export-") as folder:
        path = Path(folder, "rows.xlsx")
        with Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book:
            book.set_properties({"created": datetime(2000, 1, 1)})  # So that the same rows give the same bytes.
            _fill(book, columns, rows)
        with path.open("rb") as file:
            yield from iter(partial(file.read, MEGABYTE), b"")


def _fill(book: Any, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    table, overflow, long_cells = _Table(book, "Rows", columns), None, 0
    for row in rows:
        cells = [_cell(row.get(column)) for column in columns]
        for position, cell in enumerate(cells):
            if isinstance(cell, str) and workbook_text.needs_continuing(cell):
                overflow = overflow or _Table(book, LONG_CELLS_SHEET, LONG_CELLS_HEADER)
                long_cells += 1
                cells[position], rest = workbook_text.split_long_text(cell, long_cells)
                for part in rest:
                    overflow.append([long_cells, part])
        table.append(cells)


def _cell(value: Any) -> str | float:
    """A number if Excel can hold it exactly, and otherwise text."""
    if isinstance(value, float) and math.isfinite(value):
        return _ExactFloat(value)
    return value if isinstance(value, int) and abs(value) < _EXACT_INTEGERS else clean(as_text(value))
