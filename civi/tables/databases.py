"""Tables in someone's SQLite file, which is only ever read."""

import sqlite3
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from civi.errors import Refused
from civi.tables import limits, memory
from civi.tables.rows import Row, Sheet, header_key
from civi.text import clean


def read_database(path: Path, *, name: str, tables: Collection[str]) -> list[Sheet]:
    # "immutable" leaves no file beside it, but would miss rows that are still in a write-ahead log.
    mode = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
            database.text_factory = _text
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 4 * limits.MAX_ROW_CHARACTERS)
            database.execute("PRAGMA trusted_schema = OFF")
            present = {table for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
            if present.isdisjoint(tables):
                raise Refused(f"{name} is a database without a table named {' or '.join(tables) or 'for import'}.")
            return [_sheet(database, table, name) for table in tables if table in present]
    except sqlite3.Error as error:
        raise Refused(f"{name} is not a readable SQLite database: {error}.") from error


def _text(data: bytes) -> str:
    return clean(data.decode("utf-8", "replace"))


def _sheet(database: sqlite3.Connection, table: str, name: str) -> Sheet:
    cursor = database.execute(f'SELECT * FROM "{table}"')
    columns = [header_key(column[0]) for column in cursor.description]
    rows, asked = [], set[str]()
    for number, values in enumerate(cursor, start=1):
        cells = [_text(value) if isinstance(value, bytes) else value for value in values]
        limits.check_row_length(name, number, sum(len(cell) for cell in cells if isinstance(cell, str)))
        limits.check_size(name, rows=number, cells=number * len(columns))
        memory.add(name, records=1, values=cells)
        rows.append(Row(name, table, number, dict(zip(columns, cells, strict=True)), asked))
    return Sheet(name, table, columns, rows)
