"""Writing rows in a format that `read_sheets` reads back unchanged."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from civi.errors import Refused
from civi.tables.delimited import write_csv
from civi.tables.json_rows import write_json_array, write_json_lines
from civi.tables.workbook_writing import write_workbook

ROW_FORMATS = ("jsonl", "csv", "xlsx")
CONTENT_TYPES = {
    "json": "application/json; charset=utf-8",
    "jsonl": "application/jsonl; charset=utf-8",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_WRITERS = {"json": write_json_array, "jsonl": write_json_lines, "csv": write_csv, "xlsx": write_workbook}


def write_rows(columns: Sequence[str], rows: Iterable[Mapping[str, Any]], *, format: str) -> Iterator[bytes]:
    """The file's bytes, piece by piece. In CSV and xlsx, None is an empty cell and a list or object is JSON."""
    if format not in _WRITERS:
        raise Refused(f"Rows cannot be written as “{format}”. Choose jsonl, csv or xlsx.")
    return _WRITERS[format](columns, rows)
