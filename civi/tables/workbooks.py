"""Excel workbooks."""

import math
import re
import tempfile
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import closing
from datetime import datetime, time
from pathlib import Path
from typing import IO, Any

from civi.errors import Refused
from civi.tables import limits, workbook_text
from civi.tables.grids import Line, is_blank, sheet_from_grid
from civi.tables.rows import Sheet, as_text, problem_at
from civi.tables.workbook_text import LONG_CELLS_HEADER, LONG_CELLS_SHEET
from civi.text import clean

_SHEET_ROWS = 1_048_576
_EXACT_INTEGERS = 10**15
_CHUNK_BYTES = 65_536
# Formats that Excel applies when someone types 50%, $1,200.50 or, in a column made for codes, 03.
_TYPED_NUMBER = re.compile(
    r'(?:["\\]?(?P<currency>[$€£])"?|\[\$(?P<local_currency>[$€£])[^\]]*\])?'
    r"(?P<thousands>#,##)?(?P<digits>0+)(?:\.(?P<decimals>0+))?(?P<percent>%)?(?:_.)?(?:;.*)?"
)


def read_workbook(path: Path, *, name: str, known: Set[str]) -> list[Sheet]:
    try:
        with path.open("rb") as file:
            _check_archive(file, name)
            grids = _grids(file, name)
    except Refused:
        raise
    except Exception as error:  # A damaged workbook can fail anywhere in the zip, XML and openpyxl layers.
        raise Refused(f"{name} is not a readable xlsx workbook. Open it and save it again as xlsx or CSV.") from error
    _rejoin_long_cells(grids, name)
    sheets = (
        sheet_from_grid(lines, file=name, name=title, known=known, delimited=False) for title, lines in grids.items()
    )
    return [sheet for sheet in sheets if sheet]


def _check_archive(file: IO[bytes], name: str) -> None:
    with zipfile.ZipFile(file) as archive:
        if "[Content_Types].xml" not in archive.namelist():
            raise Refused(f"{name} is not an xlsx workbook. Save it as xlsx or CSV.")
        # zipfile never unpacks more than a member declares.
        if sum(member.file_size for member in archive.infolist()) > limits.MAX_UNPACKED_BYTES:
            most = limits.MAX_UNPACKED_BYTES // limits.MEGABYTE
            raise Refused(f"{name} unpacks to more than {most} MB. Split it into smaller files.")


def _grids(file: IO[bytes], name: str) -> dict[str, list[Line]]:
    import openpyxl

    # Its warnings are about styles and extensions, which are not read.
    warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
    grids: dict[str, list[Line]] = {}
    rows = cell_count = 0
    with closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as workbook:
        for worksheet in workbook.worksheets:
            worksheet.reset_dimensions()  # Some programs record a wrong size, which would cut rows off.
            lines = grids[clean(worksheet.title)] = []
            for number, row in enumerate(worksheet.iter_rows(), start=1):
                cells = [_cell_text(cell) for cell in row]
                cell_count += len(cells) or 1
                if not is_blank(cells):
                    rows += bool(lines)
                    lines.append((number, cells))
                limits.check_size(name, rows=rows, cells=cell_count)
    return grids


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return clean(workbook_text.unescape(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _number_as_typed(value, cell.number_format)
    return as_text(value)


def _number_as_typed(number: float, number_format: str) -> str:
    style = _TYPED_NUMBER.fullmatch(number_format)
    if not style:
        return as_text(number)
    currency = style["currency"] or style["local_currency"]
    if style["percent"]:
        return f"{number * 100:.12g}%"
    if currency:
        places = len(style["decimals"] or "") or (2 if number % 1 else 0)
        return f"{'-' if number < 0 else ''}{currency}{abs(number):{',' if style['thousands'] else ''}.{places}f}"
    return as_text(number).zfill(len(style["digits"]))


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
