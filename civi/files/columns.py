"""Reading a cell as a boolean, a number, a date or a list."""

import json
import re
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from civi.files.problems import column_of
from civi.tables import Row, header_key
from civi.text import clean_json

# An "x" is left out: people use it both to tick and to cross out.
TRUTHS = {
    **dict.fromkeys(["true", "yes", "y", "1", "1.0", "1,0", "oui", "vrai", "✓", "✔"], True),
    **dict.fromkeys(["false", "no", "n", "0", "0.0", "0,0", "non", "faux", "✗", "✘"], False),
}
_COUNT = re.compile(r"\d{1,9}(?:[.,]0)?", re.ASCII)
# 0,25 can only be a decimal, but 1,250 could be thousands.
_AMOUNT = re.compile(r"(?![1-9]\d{0,2},\d{3}$)\d{1,9}(?:[.,]\d{1,30})?(?:e(?:-\d{1,3}|\+?0?\d))?", re.ASCII)
# As R and pandas write it.
_NO_VALUE = ("", "na", "n/a", "nan")


def read_truth(row: Row, column: str) -> bool | None:
    if (text := row.get(column)).lower() not in _NO_VALUE and text.lower() not in TRUTHS:
        raise row.problem(column, f"“{text[:60]}” is not true or false, yes or no, 1 or 0.")
    return TRUTHS.get(text.lower())


def read_amount(row: Row, column: str) -> float | None:
    if (text := row.get(column)).lower() in _NO_VALUE:
        return None
    if not _AMOUNT.fullmatch(text.lower()):
        raise row.problem(column, f"“{text[:60]}” is not a number such as 12 or 0.5, without thousands separators.")
    return float(text.replace(",", "."))


def read_count(row: Row, column: str) -> int | None:
    if (text := row.get(column)).lower() in _NO_VALUE:
        return None
    if not _COUNT.fullmatch(text):
        raise row.problem(column, f"“{text[:60]}” is not a whole number such as 1200, without thousands separators.")
    return int(float(text.replace(",", ".")))


def read_moment(row: Row, *aliases: str) -> datetime | None:
    """In UTC, unless it says otherwise. The year comes first, since 02/03/2026 could be either of two days."""
    if not (text := row.get(*aliases)):
        return None
    try:
        moment = datetime.fromisoformat(text.replace("/", "-"))
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        message = f"“{text[:60]}” is not a date such as 2026-03-31 or 2026-03-31 14:05."
        raise row.problem(column_of(row, *aliases), message) from None


def read_objects(row: Row, column: str) -> list[Row]:
    """A cell's list of objects, each as a row. Their errors name the outer row."""
    entries = structured(row.raw(column) or [])
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise row.problem(column, "This must be a list of objects.")
    return [replace(row, values=keyed(entry)) for entry in entries]


def keyed(entry: dict[str, Any]) -> dict[str, Any]:
    return {header_key(key): item for key, item in entry.items()}


def structured(value: Any) -> Any:
    """A list or object that a table's cell holds as JSON; any other value as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        try:
            return clean_json(json.loads(value, strict=False, parse_constant=lambda _: None))
        except (ValueError, RecursionError):
            return value
    return value
