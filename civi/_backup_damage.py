"""Telling that a backup is damaged. SQLite itself notices only damage to its structure.

A CRC-32 of the whole file goes in the header's `user_version`, so the backup is still a plain database. A mark in the
header's two change counters says that it is there. SQLite moves both on when it writes, so a backup that has since been
used as a database has no checksum, like one from 0.1.
"""

import os
import sqlite3
import zlib
from pathlib import Path
from typing import IO

_HEADER_BYTES = 100
_PAGE_SIZE, _PAGE_COUNT, _CHECKSUM = slice(16, 18), slice(28, 32), slice(60, 64)
_COUNTERS = slice(24, 28), slice(92, 96)
_MARK = b"CIVI"


def add_checksum(path: Path) -> None:
    with path.open("r+b") as file:
        header = bytearray(file.read(_HEADER_BYTES))
        for counter in _COUNTERS:
            header[counter] = _MARK
        header[_CHECKSUM] = _checksum(header, file)
        file.seek(0)
        file.write(header)
        file.flush()
        os.fsync(file.fileno())


def damage_in(path: Path, backup: sqlite3.Connection) -> str | None:
    """What is wrong with the file, which `backup` has open, if anything."""
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTES)
        if not header.startswith(b"SQLite format 3\0"):
            raise sqlite3.DatabaseError("file is not a database")
        page_size = int.from_bytes(header[_PAGE_SIZE])
        length = int.from_bytes(header[_PAGE_COUNT]) * (65_536 if page_size == 1 else page_size)
        if (size := path.stat().st_size) < length:
            return f"it is cut short: it has {size:,} of its {length:,} bytes"
        if any(header[counter] == _MARK for counter in _COUNTERS):
            return None if header[_CHECKSUM] == _checksum(header, file) else "its checksum does not match"
    return _damage_to_rows(backup)


def _checksum(header: bytes | bytearray, rest: IO[bytes]) -> bytes:
    value = zlib.crc32(header[: _CHECKSUM.start] + header[_CHECKSUM.stop :])
    while piece := rest.read(2**20):
        value = zlib.crc32(piece, value)
    return value.to_bytes(4)


def _damage_to_rows(backup: sqlite3.Connection) -> str | None:
    """All that can be known of a backup without a checksum: its structure, and the sums within compressed values."""
    if backup.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
        return "its tables and indexes do not agree"
    if backup.execute("PRAGMA foreign_key_check").fetchone():
        return "rows that others refer to are missing"
    for table, column in _compressed_columns(backup):
        try:
            for (value,) in backup.execute(f"SELECT {column} FROM {table} WHERE length({column}) > 0"):
                zlib.decompress(value)
        except (zlib.error, TypeError):
            return f"a value in {table} cannot be unpacked"
    return None


def _compressed_columns(backup: sqlite3.Connection) -> list[tuple[str, str]]:
    """Those of 0.1, by their names."""
    return backup.execute(
        "SELECT tables.name, columns.name FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns "
        "WHERE tables.type = 'table' AND columns.type = 'BLOB' "
        "AND columns.name IN ('packed', 'compressed', 'replies', 'hits', 'progress')"
    ).fetchall()
