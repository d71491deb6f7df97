"""Rows read from and written to JSON Lines, CSV and xlsx files."""

from civi.tables.limits import MAX_FILE_BYTES, MAX_ROWS, MAX_UNPACKED_BYTES
from civi.tables.reading import read_sheets, read_text
from civi.tables.rows import Row, Sheet, header_key
from civi.tables.writing import CONTENT_TYPES, write_rows

__all__ = [
    "CONTENT_TYPES",
    "MAX_FILE_BYTES",
    "MAX_ROWS",
    "MAX_UNPACKED_BYTES",
    "Row",
    "Sheet",
    "header_key",
    "read_sheets",
    "read_text",
    "write_rows",
]
