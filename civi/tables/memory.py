"""A memory budget for an import, so that too large a one is refused before it exhausts the machine.

It is an estimate from the rows alone, so the same files always get the same answer.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from sys import getsizeof
from typing import Any

from civi.errors import Refused
from civi.tables.limits import MEGABYTE

MAX_BYTES = 1_500 * MEGABYTE

# What a row, an object in a cell and any other value cost by the time that they are stored.
_RECORD_BYTES, _OBJECT_BYTES, _VALUE_BYTES = 2_500, 400, 40
# Importers split text at these.
_SEPARATORS = "\n\r\t|"


@dataclass
class _Budget:
    rows: int = 0
    """Bytes for the rows so far and all that is made of them. At most half is in use while a file is read."""
    file: int = 0
    """Bytes that are needed only until the current file is read."""


_current: ContextVar[_Budget | None] = ContextVar("budget", default=None)


@contextmanager
def budget() -> Iterator[None]:
    """Count everything read in the block together. Within another such block, it adds to that one's count."""
    current = _current.get() or _Budget()
    token = _current.set(current)
    try:
        yield
    finally:
        current.file = 0
        _current.reset(token)


def hold_file(name: str, size: int) -> None:
    """State the bytes that reading the current file takes, apart from its rows."""
    if current := _current.get():
        current.file = size
        add(name)


def add(name: str, *, records: int = 0, values: Collection[Any] = (), size: int = 0) -> None:
    """Count records, their values or a number of bytes. Refuses the import if the budget is then exceeded."""
    if current := _current.get():
        current.rows += records * _RECORD_BYTES + sum(map(_cost, values)) + size
        if max(current.rows, current.rows // 2 + current.file) > MAX_BYTES:
            raise too_much(name)


def too_much(name: str) -> Refused:
    return Refused(f"{name} takes this import past {MAX_BYTES // MEGABYTE:,} MB of memory. Import the rows in parts.")


def _cost(value: Any) -> int:
    if isinstance(value, str) and value:
        parts = sum(map(value.count, _SEPARATORS)) if len(value) > 16 else 0
        if value.lstrip().startswith(("[", "{", "(", "c(")):
            parts += value.count(",") + value.count("[") + 3 * value.count("{") + value.count("'")
        return 2 * getsizeof(value) + 2 * _VALUE_BYTES * parts
    if isinstance(value, dict):
        return _OBJECT_BYTES + sum(map(getsizeof, value)) + sum(map(_cost, value.values()))
    if isinstance(value, list):
        return 4 * _VALUE_BYTES + sum(map(_cost, value))
    return _VALUE_BYTES
