"""Reading Excel workbooks."""

import re
import zipfile
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Set
from functools import partial
from operator import itemgetter
from pathlib import Path

from civi.errors import Refused
from civi.tables import limits, memory, workbook_text
from civi.tables.grids import HEADER_WITHIN_ROWS, Line, header_of, is_blank, sheet_from_grid
from civi.tables.rows import Linked, Sheet, problem_at
from civi.tables.workbook_cells import Layout, Range, Workbook
from civi.tables.workbook_text import LONG_CELLS_HEADER, LONG_CELLS_SHEET

_UNREAD_PARTS = re.compile(r"/(?:media|embeddings|drawings|pivotCache|externalLinks|model)/|calcChain|\.bin$")
# openpyxl parses all XML but rows and shared texts in one piece, at up to fifty times its size.
_MAX_XML_IN_ONE_PIECE = 16 * limits.MEGABYTE


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return "[Content_Types].xml" in archive.namelist()


def read_workbook(path: Path, *, name: str, known: Set[str]) -> list[Sheet]:
    try:
        with zipfile.ZipFile(path) as archive:
            if not is_workbook(archive):
                raise Refused(f"{name} is not an xlsx workbook. Save it as xlsx or CSV.")
            limits.check_unpacked(name, limits.unpacked_size(archive))
            _check_before_parsing(archive, name)
            grids = _grids(Workbook(archive), name, known)
    except (Refused, MemoryError):
        raise
    except Exception as error:  # A damaged workbook can fail anywhere in the zip and XML layers.
        raise Refused(f"{name} is not a readable xlsx workbook. Open it and save it again as xlsx or CSV.") from error
    _rejoin_long_cells(grids, name)
    sheets = (
        sheet_from_grid(lines, file=name, name=title, known=known, delimited=False) for title, lines in grids.items()
    )
    return [sheet for sheet in sheets if sheet]


def _check_before_parsing(archive: zipfile.ZipFile, name: str) -> None:
    """Refuse a workbook that is plainly past a limit, by counting tags. Parsing it would take minutes."""
    rows = cells = held = most_in_one_piece = 0
    for member in archive.infolist():
        if _UNREAD_PARTS.search(member.filename):
            continue
        in_one_piece, sheet_rows = 0, -HEADER_WITHIN_ROWS
        with archive.open(member) as file:
            for xml in iter(partial(file.read, limits.MEGABYTE // 4), b""):
                sheet_rows, cells = sheet_rows + xml.count(b"</c></row>"), cells + xml.count(b"</c>")
                if texts := xml.count(b"si>"):
                    held += len(xml) * (1 if xml.isascii() and b"&#" not in xml else 4) + 100 * texts
                elif not (b"row>" in xml or b"row " in xml):
                    in_one_piece += len(xml)
                if in_one_piece > _MAX_XML_IN_ONE_PIECE:
                    raise Refused(f"{name} has too many styles or links, or too long a row. Save it as CSV.")
                limits.check_size(name, rows=rows + sheet_rows, cells=cells)
        rows, most_in_one_piece = rows + max(sheet_rows, 0), max(most_in_one_piece, in_one_piece)
    memory.hold_file(name, held + 50 * most_in_one_piece)


def _grids(workbook: Workbook, name: str, known: Set[str]) -> dict[str, list[Line]]:
    grids: dict[str, list[Line]] = {}
    rows = cell_count = 0
    for title, all_lines in workbook.sheets():
        lines = grids[title] = []
        for number, cells in all_lines:
            cell_count += len(cells) or 1
            if not is_blank(cells):
                while not cells[-1]:
                    cells.pop()
                rows += bool(lines)
                lines.append((number, cells))
                memory.add(name, records=1, values=cells)
            limits.check_size(name, rows=rows, cells=cell_count)
        if lines:
            _apply(workbook.layout(title), lines, header_of(lines, known), name)
    return grids


def _apply(layout: Layout, lines: list[Line], header: Line, name: str) -> None:
    """Below the header, give linked cells their address, and every cell of a merged range its text."""

    def covered(area: Range) -> Iterator[tuple[list[str], int]]:
        left, top, right, bottom = area
        start, end = (bisect_left(lines, number, key=itemgetter(0)) for number in (top, bottom + 1))
        for _, cells in lines[start:end] if top > header[0] else ():
            cells += [""] * (min(right, len(header[1])) - len(cells))
            memory.add(name, values=cells[left - 1 : right] or [""])
            yield from ((cells, column) for column in range(left - 1, min(right, len(header[1]))))

    for area, target in layout.links:
        for cells, column in covered(area):
            if cells[column]:
                cells[column] = Linked(cells[column], target)
    for area in layout.merged:
        text = None
        for cells, column in covered(area):
            cells[column] = text = cells[column] if text is None else text
            memory.add(name, values=[text])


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
                    limits.check_row_length(name, number, len(cells[position]))
