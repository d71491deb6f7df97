"""Rows read from and written to JSON Lines, CSV and xlsx files, and read from YAML and SQLite."""

from civi.tables.reading import read_sheets
from civi.tables.rows import Row, Sheet, Words, header_key
from civi.tables.writing import CONTENT_TYPES, ROW_FORMATS, write_rows

__all__ = ["CONTENT_TYPES", "ROW_FORMATS", "Row", "Sheet", "Words", "header_key", "read_sheets", "write_rows"]
