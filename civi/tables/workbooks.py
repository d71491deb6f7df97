"""Excel workbooks."""

import math
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import Any

from civi.errors import Refused
from civi.tables import limits, workbook_text
from civi.tables.grids import Line, is_blank, sheet_from_grid
from civi.tables.rows import Sheet, as_text, problem_at
from civi.tables.workbook_cells import Workbook
from civi.tables.workbook_text import LONG_CELLS_HEADER, LONG_CELLS_SHEET
from civi.text import clean

_SHEET_ROWS = 1_048_576
_EXACT_INTEGERS = 10**15
_CHUNK_BYTES = 65_536


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return "[Content_Types].xml" in archive.namelist()


def read_workbook(path: Path, *, name: str, known: Set[str]) -> list[Sheet]:
    try:
        with zipfile.ZipFile(path) as archive:
            if not is_workbook(archive):
                raise Refused(f"{name} is not an xlsx workbook. Save it as xlsx or CSV.")
            limits.check_unpacked(name, limits.unpacked_size(archive))
            grids = _grids(Workbook(archive), name)
    except Refused:
        raise
    except Exception as error:  # A damaged workbook can fail anywhere in the zip and XML layers.
        raise Refused(f"{name} is not a readable xlsx workbook. Open it and save it again as xlsx or CSV.") from error
    _rejoin_long_cells(grids, name)
    sheets = (
        sheet_from_grid(lines, file=name, name=title, known=known, delimited=False) for title, lines in grids.items()
    )
    return [sheet for sheet in sheets if sheet]


def _grids(workbook: Workbook, name: str) -> dict[str, list[Line]]:
    grids: dict[str, list[Line]] = {}
    rows = cell_count = 0
    for title, all_lines in workbook.sheets():
        lines = grids[title] = []
        for number, cells in all_lines:
            cell_count += len(cells) or 1
            if not is_blank(cells):
                rows += bool(lines)
                lines.append((number, cells))
            limits.check_size(name, rows=rows, cells=cell_count)
    return grids


def _rejoin_long_cells(grids: dict[str, list[Line]], name: str) -> None:
    parts: dict[str, list[str]] = defaultdict(list)
    if grids.get(LONG_CELLS_SHEET, [])[:1] == [(1, LONG_CELLS_HEADER)]:
        for _, cells in grids.pop(LONG_CELLS_SHEET)[1:]:
            parts[cells[0]] += cells[1:2]
    for title, lines in grids.items():
        for number, cells in lines:
            for position, cell in enumerate(cells):
                if continued := workbook_text.continuation(cell):
                    start, key = continued
                    if key not in parts:
                        message = f"the rest of a long cell is missing from sheet “{LONG_CELLS_SHEET}”."
                        raise problem_at(name, title, number, "", message)
                    cells[position] = start + "".join(parts.pop(key))


def write_workbook(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> Iterator[bytes]:
    """Rows go through temporary files, so memory stays small however many there are."""
    import openpyxl

    workbook = openpyxl.Workbook(write_only=True)
    long_cells = None
    long_count = 0
    sheet = _add_sheet(workbook, "Rows", columns)
    for index, row in enumerate(rows):
        full_sheets, position = divmod(index, _SHEET_ROWS - 1)
        if full_sheets and not position:
            sheet = _add_sheet(workbook, f"Rows {full_sheets + 1}", columns)
        cells = []
        for value in (row.get(column) for column in columns):
            if value is None or _excel_keeps(value):
                cells.append(value)
                continue
            text = clean(as_text(value))
            if workbook_text.needs_continuing(text):
                long_count += 1
                long_cells = long_cells or _add_sheet(workbook, LONG_CELLS_SHEET, LONG_CELLS_HEADER)
                text, rest = workbook_text.split_long_text(text, long_count)
                for part in rest:
                    long_cells.append([long_count, _text_cell(long_cells, part)])
            cells.append(_text_cell(sheet, text))
        sheet.append(cells)
    with tempfile.TemporaryFile() as file:
        workbook.save(file)
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk


def _excel_keeps(value: Any) -> bool:
    """Whether a value survives as a number. openpyxl writes 16 significant digits, and a float may need 17."""
    if isinstance(value, float):
        return math.isfinite(value) and float(f"{value:.16g}") == value
    return isinstance(value, int) and abs(value) < _EXACT_INTEGERS


def _add_sheet(workbook: Any, title: str, columns: Sequence[str]) -> Any:
    sheet = workbook.create_sheet(title)
    sheet.freeze_panes = "A2"
    sheet.append([_text_cell(sheet, clean(column)) for column in columns])
    return sheet


def _text_cell(sheet: Any, text: str) -> Any:
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(sheet, workbook_text.escape(text))
    cell.data_type = "s"  # Otherwise text that begins with = is stored as a formula.
    return cell
