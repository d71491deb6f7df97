"""Reading Excel workbooks."""

import zipfile
from collections import defaultdict
from collections.abc import Set
from pathlib import Path

from civi.errors import Refused
from civi.tables import limits, workbook_text
from civi.tables.grids import Line, is_blank, sheet_from_grid
from civi.tables.rows import Sheet, problem_at
from civi.tables.workbook_cells import Workbook
from civi.tables.workbook_text import LONG_CELLS_HEADER, LONG_CELLS_SHEET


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
