"""Sheets and rows, the same whatever kind of file they came from."""

import json
import re
import unicodedata
from dataclasses import dataclass, field
from datetime import date, time
from functools import lru_cache
from typing import Any

from civi.errors import Refused

_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W_]+")


@lru_cache(maxsize=1024)
def header_key(header: str) -> str:
    """ "Source URL", "source-url" and "sourceUrl" all give "source_url"."""
    return "_".join(_WORD.findall(_WORD_BOUNDARY.sub(" ", unicodedata.normalize("NFKC", header)).lower()))


class Words(list[str]):
    """A list in JSON, and "C, H" in a cell."""


class Formatted(str):
    """The text that a workbook's cell shows, with the number or ISO date that it stores."""

    stored: str

    def __new__(cls, text: str, stored: str = "") -> "Formatted":
        cell = super().__new__(cls, text)
        cell.stored = stored
        return cell


class Linked(str):
    """The text of a workbook's cell that links to an address."""

    target: str

    def __new__(cls, text: str, target: str = "") -> "Linked":
        cell = super().__new__(cls, text)
        cell.target = target
        return cell


def as_text(value: Any) -> str:
    """A value as it reads in a cell. Lists and objects read as JSON."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, Words):
        return ", ".join(value)
    if isinstance(value, bool | list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=as_text)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.isoformat() if isinstance(value, date | time) else str(value)


def place_at(file: str, sheet: str, row: int = 0, column: str = "") -> str:
    parts = [file, sheet and f"sheet “{sheet}”", f"row {row}" if row else "", column and f"column “{column}”"]
    return ", ".join(filter(None, parts))


def problem_at(file: str, sheet: str, row: int, column: str, message: str) -> Refused:
    return Refused(f"{place_at(file, sheet, row, column)}: {message}")


@dataclass(frozen=True, slots=True)
class Row:
    file: str
    sheet: str
    # The row as a spreadsheet numbers it, the line of a JSON Lines file, or the position in a JSON array.
    number: int
    values: dict[str, Any]
    # The columns that importers have asked for. A sheet's rows share it, and a preview names the other columns.
    asked: set[str] = field(default_factory=set, compare=False, repr=False)

    def raw(self, *aliases: str) -> Any:
        """The value, as it came, of the first of these columns that is filled in; else None."""
        self.asked.update(aliases)
        for alias in aliases:
            value = self.values.get(header_key(alias))
            if value is not None and (not isinstance(value, str) or value.strip()):
                return value
        return None

    def get(self, *aliases: str) -> str:
        """The trimmed text of the first of these columns that is filled in; else ""."""
        self.asked.update(aliases)
        for alias in aliases:
            value = self.values.get(header_key(alias))
            if value is not None and (text := (value if type(value) is str else as_text(value)).strip()):
                return text
        return ""

    def stored(self, *aliases: str) -> str:
        """Like `get`, but a workbook's number or date comes in full, without its format."""
        return cell.stored if isinstance(cell := self.raw(*aliases), Formatted) else self.get(*aliases)

    @property
    def where(self) -> str:
        return place_at(self.file, self.sheet, self.number)

    def problem(self, column: str, message: str) -> Refused:
        """An error to raise. Give no column for a fault of the whole row."""
        return problem_at(self.file, self.sheet, self.number, column, message)


@dataclass(frozen=True)
class Sheet:
    file: str
    # Empty unless the file is a workbook.
    name: str
    columns: list[str]
    rows: list[Row]
    # Each column's header as typed, for headers that carry data, such as a model's name.
    headers: dict[str, str] = field(default_factory=dict)

    @property
    def where(self) -> str:
        return place_at(self.file, self.name)

    def require(self, *aliases: str) -> None:
        """Refuse the sheet unless it has one of these columns."""
        if not any(alias in self.columns for alias in aliases):
            raise self.rows[0].problem(aliases[0], f"There is no such column. It has {', '.join(self.columns[:24])}.")
