"""From a grid of cells to a sheet: find the header, and name each row's cells by it."""

from collections.abc import Iterable, Set
from itertools import chain, islice

from civi.tables import limits, memory
from civi.tables.rows import Row, Sheet, header_key, problem_at

# A row's number and its cells.
Line = tuple[int, list[str]]

HEADER_WITHIN_ROWS = 30
_LONGEST_HEADER = 200


def is_blank(cells: list[str]) -> bool:
    return not any(cell and not cell.isspace() for cell in cells)


def known_headers(cells: list[str], known: Set[str]) -> int:
    return len(known & {header_key(cell) for cell in cells if len(cell) <= _LONGEST_HEADER})


def header_likeness(cells: list[str], known: Set[str]) -> tuple[int, bool]:
    """A sort key for finding the header: how many known names a row has, and whether it fills several cells."""
    return known_headers(cells, known), sum(bool(cell.strip()) for cell in cells) > 1


def header_of(lines: list[Line], known: Set[str]) -> Line:
    return max(lines[:HEADER_WITHIN_ROWS], key=lambda line: header_likeness(line[1], known))


def sheet_from_grid(lines: Iterable[Line], *, file: str, name: str, known: Set[str], delimited: bool) -> Sheet | None:
    """The grid as a sheet, or None if it is empty. In a `delimited` file, a row of the wrong length is refused."""
    filled = (line for line in lines if not is_blank(line[1]))
    top = list(islice(filled, HEADER_WITHIN_ROWS))
    if not top:
        return None
    header_line = header_of(top, known)
    header_number, header = header_line
    # A sheet of notes beside the data has no header, and must not stop the workbook from being read.
    is_notes = not delimited and bool(known) and not known_headers(header, known)

    positions: dict[str, int] = {}
    for position, typed in enumerate(header):
        key = header_key(typed)
        if key in positions and not is_notes:
            raise problem_at(file, name, header_number, typed.strip(), "two columns have this header. Rename one.")
        if key:
            positions.setdefault(key, position)
    needed = max(positions.values(), default=-1) + 1

    rows: list[Row] = []
    asked: set[str] = set()
    for number, cells in chain(top[top.index(header_line) + 1 :], filled):
        if delimited and (len(cells) < needed or not is_blank(cells[needed:])):
            raise problem_at(file, name, number, "", _ragged(len(cells), needed))
        limits.check_size(file, rows=len(rows), cells=len(rows) * needed)
        if padding := [""] * (needed - len(cells)):
            memory.add(file, values=padding)
            cells += padding
        rows.append(Row(file, name, number, {key: cells[position] for key, position in positions.items()}, asked))
    return Sheet(file, name, list(positions), rows, {key: header[at].strip() for key, at in positions.items()})


def _ragged(found: int, expected: int) -> str:
    advice = "Put double quotes around text that holds the separator" if found > expected else "Add the missing cells"
    return f"the header has {expected} columns but this row has {found}. {advice}."
