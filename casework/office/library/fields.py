"""The fields of an answer. Each gives a part of the schema, which holds no value, and the way to check it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

_CENT_TOLERANCE = 0.001  # Forgives binary fractions, but not a cent.
_TITLES = {"aime": "AIME", "pia": "PIA", "bah": "BAH", "bas": "BAS", "high_three": "High-3"}


class Field(NamedTuple):
    schema: dict[str, Any]
    check: dict[str, Any]


def _field(kind: str, description: str, check: dict[str, Any], **more: Any) -> Field:
    return Field({"type": kind, "description": description, **more}, check)


def number(description: str, tolerance: float = 0) -> Field:
    """The description names the unit."""
    return _field("number", description, {"type": "number", "tolerance": tolerance})


def money(description: str) -> Field:
    return number(f"{description} In US dollars.", _CENT_TOLERANCE)


def integer(description: str) -> Field:
    return _field("integer", description, {"type": "number"})


def day(description: str) -> Field:
    return _field("string", f"{description} As YYYY-MM-DD.", {"type": "date"}, format="date")


def flag(description: str) -> Field:
    return _field("boolean", description, {"type": "equals"})


def text(description: str) -> Field:
    """A name or reference number, as the records write it."""
    return _field("string", description, {"type": "equals"})


def choice(description: str, options: Sequence[str]) -> Field:
    return _field("string", description, {"type": "equals"}, enum=list(options))


def set_of(description: str, options: Sequence[str] = ()) -> Field:
    items = {"type": "string"} | ({"enum": list(options)} if options else {})
    return _field("array", f"{description} In any order.", {"type": "set"}, items=items)


def rows(description: str, **columns: Field) -> Field:
    """A table. Its rows are matched by the first column."""
    tolerance = {name: column.check["tolerance"] for name, column in columns.items() if column.check.get("tolerance")}
    check = {"type": "rows", "key": next(iter(columns)), "tolerance": tolerance or 0}
    return _field("array", f"{description} In any order.", check, items=object_of(columns))


def object_of(fields: Mapping[str, Field]) -> dict[str, Any]:
    properties = {
        name: {"title": _TITLES.get(name, name.replace("_", " ").capitalize()), **one.schema}
        for name, one in fields.items()
    }
    return {"type": "object", "properties": properties, "required": list(fields), "additionalProperties": False}
