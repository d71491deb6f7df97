"""CSV and its relatives with semicolons, tabs or bars."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain, islice
from typing import Any

from civi.tables import limits, memory
from civi.tables.grids import HEADER_WITHIN_ROWS, Line, header_likeness, is_blank, sheet_from_grid
from civi.tables.rows import Sheet, as_text, problem_at
from civi.text import clean

_SEPARATORS = ",;\t|"
_LINE = re.compile(r"[^\r\n]++(?:\r\n?|\n)?|\r\n?|\n")
_SAMPLE_CHARACTERS = 65_536
_DECLARED_SEPARATOR = re.compile(r'"?sep=([^\r\n"])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
# A spreadsheet would run these, so they are written behind an apostrophe. Text that already has apostrophes there
# gets one more, which lets the reader always take exactly one off.
_FORMULA = re.compile(r"'*+(?:[\t\r]|\s*+[=+\-@])")


def read_delimited(text: str, *, name: str, known: Set[str]) -> list[Sheet]:
    csv.field_size_limit(limits.MAX_FILE_BYTES)  # A cell may hold a whole page.
    separator, start = find_separator(text, known)
    sheet = sheet_from_grid(_lines(text, start, separator, name), file=name, name="", known=known, delimited=True)
    return [sheet] if sheet else []


def find_separator(text: str, known: Set[str] = frozenset()) -> tuple[str, int]:
    """The separator, and where the rows start: after Excel's `sep=` line, if there is one."""
    if declared := _DECLARED_SEPARATOR.match(text):
        return declared[1], declared.end()
    return max(_SEPARATORS, key=lambda candidate: _fit(text[:_SAMPLE_CHARACTERS], candidate, known)), 0


def _reader(lines: Iterable[str], separator: str, *, strict: bool) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _fit(sample: str, separator: str, known: Set[str]) -> tuple[int, int, int]:
    """A separator's score: the known headers that it gives, then the rows that have the header's width."""
    filled = (cells for cells in _reader(_LINE.findall(sample), separator, strict=False) if not is_blank(cells))
    top = list(islice(filled, HEADER_WITHIN_ROWS))
    header = max(top, key=lambda cells: header_likeness(cells, known), default=[])
    recognised, has_columns = header_likeness(header, known)
    return recognised, sum(len(cells) == len(header) for cells in top) if has_columns else 0, len(header)


def _lines(text: str, start: int, separator: str, name: str) -> Iterator[Line]:
    number = rows = cell_count = length = 0

    def text_lines() -> Iterator[str]:  # StringIO would copy the text at four bytes a character.
        nonlocal length
        for line in _LINE.finditer(text, start):
            length += line.end() - line.start()
            limits.check_row_length(name, number + 1, length)
            yield line[0]

    try:
        for number, cells in enumerate(_reader(text_lines(), separator, strict=True), start=1):
            length = 0
            cell_count += len(cells) or 1
            rows += any(cells)
            limits.check_size(name, rows=rows - 1, cells=cell_count)
            if any(cells):
                memory.add(name, records=1, values=cells)
            yield number, [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]
    except csv.Error as error:
        message = 'a double quote opens a cell but does not close it. Inside a quoted cell, write a quote as "".'
        raise problem_at(name, "", number + 1, "", message) from error


def write_csv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> Iterator[bytes]:
    # Without the byte-order mark, Excel reads the file as Windows-1252.
    buffer = io.StringIO()
    buffer.write("\ufeff")
    plain, quoted = csv.writer(buffer), csv.writer(buffer, quoting=csv.QUOTE_ALL)
    for values in chain([columns], ([row.get(column) for column in columns] for row in rows)):
        cells = [_cell(value) for value in values]
        # Unquoted, a leading space would be skipped, and another separator could start a new cell.
        needs_quotes = any(cell[:1] == " " or ";" in cell or "\t" in cell for cell in cells)
        (quoted if needs_quotes else plain).writerow(cells)
        yield buffer.getvalue().encode()
        buffer.seek(0)
        buffer.truncate()


def _cell(value: Any) -> str:
    text = clean(as_text(value))
    return f"'{text}" if not isinstance(value, int | float) and _FORMULA.match(text) else text
