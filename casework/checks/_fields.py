"""The six types of check on a field. Each gives the parts of its result."""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from casework.checks._definitions import Check
from casework.checks.values import as_day, as_number, comparable, is_number, within
from civi.text import counted

_MOST_NAMED = 10
_MOST_EXTRA_ROWS = 200


def listed(values: Iterable[Any]) -> str:
    shown = [f"“{value}”" if isinstance(value, str) else json.dumps(value, ensure_ascii=False) for value in values]
    more = f" and {len(shown) - _MOST_NAMED:,} more" if len(shown) > _MOST_NAMED else ""
    return ", ".join(text[:100] for text in shown[:_MOST_NAMED]) + more


def _equals(check: Check, value: Any) -> dict[str, Any]:
    return {"passed": comparable(value) in map(comparable, (check.expect, *check.also))}


def _number(check: Check, value: Any) -> dict[str, Any]:
    note = "This is not a number." if as_number(value) is None else ""
    return {"passed": within(value, check.expect, check.tolerance), "note": note}


def _date(check: Check, value: Any) -> dict[str, Any]:
    day = as_day(value)
    return {"passed": day == as_day(check.expect), "note": "" if day else "This does not name exactly one day."}


def _set(check: Check, value: Any) -> dict[str, Any]:
    if not isinstance(value, list):
        return {"passed": False, "note": "This is not a list."}
    wanted, found = list(map(comparable, check.expect)), list(map(comparable, value))
    items = dict(zip(found + wanted, value + check.expect, strict=True))
    surplus, expected = Counter(found) - Counter(wanted), set(wanted)
    faults = {
        "Missing": list(Counter(wanted) - Counter(found)),
        "Extra": [key for key in surplus if key not in expected],
        "Repeated": [key for key in surplus if key in expected],
    }
    notes = [f"{fault}: {listed(items[key] for key in keys)}." for fault, keys in faults.items() if keys]
    return {"passed": not notes, "note": " ".join(notes)}


def _sequence(check: Check, value: Any) -> dict[str, Any]:
    if (result := _set(check, value))["passed"] and comparable(value) != comparable(check.expect):
        return {"passed": False, "note": "The order differs."}
    return result


def _rows(check: Check, value: Any) -> dict[str, Any]:
    if not isinstance(value, list) or not all(isinstance(row, dict) for row in value):
        return {"passed": False, "note": "This is not a list of rows."}

    def key(row: dict[str, Any]) -> Hashable:
        return comparable([row.get(name) for name in check.key])

    wanted, matched, others = {key(row): row for row in check.expect}, {}, []
    for row in value:
        if (found := key(row)) in wanted and found not in matched:
            matched[found] = row
        else:
            others.append({"state": "repeated" if found in wanted else "extra", "submitted": row})
    rows = [_compared(check, row, matched.get(found)) for found, row in wanted.items()]
    faults = Counter(row["state"] for row in rows + others if row["state"] != "right")
    rows += others[:_MOST_EXTRA_ROWS]
    names = (name for row in rows for side in ("expected", "submitted") for name in row.get(side, ()))
    note = ", ".join(counted(count, f"{state} row") for state, count in faults.items())
    table = {"columns": list(dict.fromkeys([*check.key, *names]))[:50], "rows": rows}
    return {"passed": not faults, "note": note and f"{note}.", "table": table}


def _compared(check: Check, expected: dict[str, Any], submitted: dict[str, Any] | None) -> dict[str, Any]:
    if submitted is None:
        return {"state": "missing", "expected": expected}
    names = [name for name in expected | submitted if name not in check.ignore]
    wrong = [name for name in names if not _same(submitted.get(name), expected.get(name), check.tolerance_of(name))]
    return {"state": "wrong" if wrong else "right", "expected": expected, "submitted": submitted, "wrong": wrong}


def _same(submitted: Any, expected: Any, tolerance: Any) -> bool:
    if is_number(expected):
        return within(submitted, expected, tolerance)
    if isinstance(expected, dict) and isinstance(submitted, dict):
        return all(_same(submitted.get(name), expected.get(name), tolerance) for name in expected | submitted)
    if isinstance(expected, list) and isinstance(submitted, list) and len(expected) == len(submitted):
        return all(_same(found, wanted, tolerance) for found, wanted in zip(submitted, expected, strict=True))
    return comparable(submitted) == comparable(expected)


FIELD_CHECKS: dict[str, Callable[[Check, Any], dict[str, Any]]] = {
    "equals": _equals,
    "number": _number,
    "date": _date,
    "set": _set,
    "sequence": _sequence,
    "rows": _rows,
}
