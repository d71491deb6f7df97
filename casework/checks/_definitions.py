"""Reading checks.json, and refusing checks that could not work with the case's schema."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from casework.checks._json import read_json
from casework.checks.pointers import pointer_to, schemas_at, types_of
from casework.checks.values import as_day, as_number, comparable, is_number, plain_text
from civi.errors import Refused
from civi.text import clean

_NAME = "private/checks.json"
_MOST_CHECKS = 1000
_COMMON = ("id", "type", "required", "description")
# The keys that each type needs, and those that it may have.
_KEYS = {
    "equals": (("field", "expect"), ("also",)),
    "number": (("field", "expect"), ("tolerance",)),
    "date": (("field", "expect"), ()),
    "set": (("field", "expect"), ()),
    "sequence": (("field", "expect"), ()),
    "rows": (("field", "expect", "key"), ("tolerance", "ignore")),
    "file": (("path",), ("contains", "omits")),
    "script": (("path",), ("field",)),
    "manual": (("rubric",), ("field", "path")),
}
_FIELD_TYPES = {
    "number": {"number", "integer", "string"},
    "date": {"string"},
    "set": {"array"},
    "sequence": {"array"},
    "rows": {"array"},
}


@dataclass(frozen=True)
class Check:
    """One entry of checks.json."""

    id: str
    type: str
    required: bool = True
    description: str = ""
    field: str | None = None
    expect: Any = None
    also: tuple[Any, ...] = ()
    tolerance: Any = 0
    key: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    path: str = ""
    contains: tuple[str, ...] = ()
    omits: tuple[str, ...] = ()
    rubric: str = ""

    def tolerance_of(self, column: str) -> Any:
        return self.tolerance.get(column, 0) if isinstance(self.tolerance, dict) else self.tolerance


def read_checks(schema: dict[str, Any], private: Mapping[str, bytes]) -> list[Check]:
    """`private` holds the key's files, by their paths within private/."""
    if "checks.json" not in private:
        raise Refused(f"{_NAME} is missing.")
    entries = read_json(private["checks.json"], _NAME)
    if not isinstance(entries, list) or not 0 < len(entries) <= _MOST_CHECKS:
        raise Refused(f"{_NAME} must be a list of 1 to {_MOST_CHECKS:,} checks.")
    checks: dict[str, Check] = {}
    for number, entry in enumerate(entries, start=1):
        try:
            check = _read(entry)
            _demand(check.id not in checks, "an earlier check has the same id")
            _validate_field(check, schema)
            _validate_expectation(check, schema)
            if check.type == "script":
                _validate_script(check, private)
        except Refused as error:
            label = f"“{entry['id']}”" if isinstance(entry, dict) and entry.get("id") else number
            raise Refused(clean(f"{_NAME}, check {label}: {error}.")) from None
        checks[check.id] = check
    if not any(check.required for check in checks.values()):
        raise Refused(f"{_NAME} has no required check, so every submission would pass.")
    return list(checks.values())


def _demand(condition: object, problem: str) -> None:
    if not condition:
        raise Refused(problem)


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(plain_text(value)) and clean(value) == value


def _read(entry: Any) -> Check:
    _demand(isinstance(entry, dict), "it must be an object")
    kind = entry.get("type")
    _demand(isinstance(kind, str) and kind in _KEYS, f"its type, {kind}, is not one of {', '.join(_KEYS)}")
    needed, optional = _KEYS[kind]
    allowed = (*_COMMON, *needed, *optional)
    for name in entry:
        _demand(name in allowed, f"“{name}” is not a key of the type {kind}, which takes {', '.join(allowed)}")
    for name in ("id", *needed):
        _demand(name in entry, f"“{name}” is missing")
    fields = dict(entry)
    for name in fields.keys() & {"id", "path", "rubric"}:
        _demand(_is_text(fields[name]), f"“{name}” must be text, and not empty")
    for name in fields.keys() & {"description", "field"}:
        _demand(isinstance(fields[name], str), f"“{name}” must be text")
    for name in fields.keys() & {"key", "ignore", "contains", "omits", "also"}:
        items = fields[name] if isinstance(fields[name], list) else [fields[name]]
        _demand(name == "also" or all(map(_is_text, items)), f"“{name}” must be a list of texts, none of them empty")
        fields[name] = tuple(items)
    _demand(isinstance(fields.get("required", True), bool), "“required” must be true or false")
    tolerance = fields.get("tolerance", 0)
    for one in tolerance.values() if kind == "rows" and isinstance(tolerance, dict) else [tolerance]:
        _demand(is_number(one) and one >= 0, "“tolerance” must be a number, 0 or more")
    if "path" in fields:
        folder, path = "private" if kind == "script" else "outbox", PurePosixPath(fields["path"])
        _demand(path.name and not path.is_absolute() and ".." not in path.parts, f"“path” must be within {folder}/")
        fields["path"] = str(path).removeprefix(f"{folder}/")
    return Check(**fields)


def _validate_field(check: Check, schema: dict[str, Any]) -> None:
    if check.field is None:
        return
    _demand(check.field[:1] in ("", "/"), f"“field” must be a JSON Pointer, such as /{check.field}")
    _demand(nodes := schemas_at(schema, check.field), f"the schema has no field {check.field}")
    types = set(types_of(nodes))
    fits = not types or types & _FIELD_TYPES.get(check.type, types)
    _demand(fits, f"the type {check.type} cannot check {check.field}, which is of type {' or '.join(sorted(types))}")


def _validate_expectation(check: Check, schema: dict[str, Any]) -> None:
    if check.type == "number":
        _demand(as_number(check.expect) is not None, "“expect” must be a number")
    elif check.type == "date":
        _demand(as_day(check.expect), "“expect” must be a date, written YYYY-MM-DD")
    elif check.type in ("set", "sequence", "rows"):
        _demand(isinstance(check.expect, list), "“expect” must be a list")
    if check.type == "set":
        _demand(len(set(map(comparable, check.expect))) == len(check.expect), "“expect” repeats an item")
    elif check.type == "rows":
        _validate_rows(check, schema)
    elif check.type == "file":
        for text in check.omits:
            clash = any(plain_text(text) in plain_text(wanted) for wanted in check.contains)
            _demand(not clash, f"no file could both omit “{text}” and have what “contains” asks for")


def _validate_rows(check: Check, schema: dict[str, Any]) -> None:
    _demand(check.key, "“key” must name a column")
    for row in check.expect:
        _demand(isinstance(row, dict) and row.keys() >= set(check.key), f"each row must have {', '.join(check.key)}")
    keys = {comparable([row[name] for name in check.key]) for row in check.expect}
    _demand(len(keys) == len(check.expect), "two rows of “expect” have the same key")
    if any("properties" in node for node in schemas_at(schema, f"{check.field}/0")):
        tolerated = check.tolerance if isinstance(check.tolerance, dict) else ()
        for name in dict.fromkeys([*check.key, *check.ignore, *tolerated, *(n for row in check.expect for n in row)]):
            found = schemas_at(schema, f"{check.field}/0{pointer_to([name])}")
            _demand(found, f"the schema’s rows at {check.field} have no field “{name}”")


def _validate_script(check: Check, private: Mapping[str, bytes]) -> None:
    _demand(check.path.endswith(".py"), "“path” must name a Python file")
    _demand(check.path in private, f"its script, private/{check.path}, is missing")
