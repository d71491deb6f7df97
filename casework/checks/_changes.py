"""Copies of a reference answer with one thing changed: wrongly, or into an equivalent form."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from casework.checks._definitions import Check
from casework.checks.pointers import choices_of, parts_of, pointer_to, schemas_at, value_at, values_in
from casework.checks.values import as_day, as_number, comparable, is_number

_MOST_ITEMS = 25
_SMALLEST_DOUBLED = 0.1
"""A smaller number may be no more than its own rounding."""
_PROSE_WORDS = 6
_PROSE_NAME = re.compile("note|comment|remark|expla|rationale|reasoning|summary|justif|narrative|finding|memo|basis")


def replaced(answer: Any, parts: Sequence[str], value: Any) -> Any:
    if not parts:
        return value
    copy, place = answer.copy(), int(parts[0]) if isinstance(answer, list) else parts[0]
    copy[place] = replaced(answer[place], parts[1:], value)
    return copy


def answers_in(reference: Any) -> Iterator[tuple[str, Any]]:
    """Each list and each single value, with its pointer. Of a long list, only the first items."""
    for path, value in values_in(reference):
        if not isinstance(value, dict) and all(part < _MOST_ITEMS for part in path if isinstance(part, int)):
            yield pointer_to(path), value


def is_prose(schema: dict[str, Any], pointer: str, value: Any) -> bool:
    """Whether it is free text for a reader, and not an answer with one right value."""
    if isinstance(value, list):
        return bool(value) and all(is_prose(schema, f"{pointer}/0", item) for item in value)
    typed = any(node.keys() & {"enum", "const", "pattern", "format"} for node in schemas_at(schema, pointer))
    if typed or not isinstance(value, str):
        return False
    return len(value.split()) >= _PROSE_WORDS or bool(_PROSE_NAME.search(pointer.lower()))


def wrong_values(schema: dict[str, Any], checks: Sequence[Check], pointer: str, value: Any) -> list[list[Any]]:
    """Each way to get it wrong, as values in order of preference, since the schema may rule some out."""
    ways: list[list[Any]]
    accepted = [value, *(one for check in checks if check.field == pointer for one in (check.expect, *check.also))]
    if isinstance(value, list):
        unlisted = [item for item in choices_of(schemas_at(schema, f"{pointer}/0")) if item not in value]
        ways = [[value[:-1]], [[*value, item] for item in unlisted + (value[-1:] or ["x", 1])]]
    elif choices := choices_of(schemas_at(schema, pointer)):
        ways = [[choice] for choice in choices[:_MOST_ITEMS]]
    elif isinstance(value, bool):
        ways = [[not value]]
    elif is_number(value):
        step = 1 + 2 * _tolerance(checks, pointer)
        far = [2 * value, value // 2] if abs(value) >= _SMALLEST_DOUBLED else []
        ways = [[*far, value + step, value - step, value + (step - 0.99), value - (step - 0.99)]]
    elif day := as_day(value):
        ways = [[str(day + timedelta(days=1 if day.year < 9999 else -1))]]
    elif isinstance(value, str):
        other = re.sub(r"[^\W_]", lambda found: _another(found[0]), value, count=1)
        ways = [[other, f"{value}x"]]
    else:
        ways = [[1, "x", True, "2000-01-01"]]
    right = set(map(comparable, accepted))
    return [[one for one in way if comparable(one) not in right] for way in ways]


def accepts_every_choice(schema: dict[str, Any], check: Check) -> bool:
    choices = choices_of(schemas_at(schema, check.field)) if check.field and check.also else []
    return len(choices) > 1 and set(map(comparable, choices)) <= set(map(comparable, (check.expect, *check.also)))


def _another(character: str) -> str:
    pair = "12" if character.isdigit() else "XY" if character.isupper() else "xy"
    return pair[character == pair[0]]


def _tolerance(checks: Sequence[Check], pointer: str) -> float:
    covering = [check for check in checks if covers(check, pointer)]
    return max((check.tolerance_of(parts_of(pointer)[-1]) for check in covering), default=0)


def covers(check: Check, pointer: str) -> bool:
    return check.field is not None and f"{pointer}/".startswith(f"{check.field}/")


def is_excused(checks: Sequence[Check], pointer: str) -> bool:
    """Whether it is left to reviewers, or is in a column that its check ignores."""
    return any(
        check.type == "manual" or set(parts_of(pointer.removeprefix(check.field or ""))[1:2]) & set(check.ignore)
        for check in checks
        if covers(check, pointer)
    )


def equivalent_values(checks: Sequence[Check], reference: Any) -> Iterator[tuple[str, Any]]:
    """Other ways to write what the checks expect, each with its pointer."""
    for check in checks:
        if check.field is None or check.type in ("script", "manual"):
            continue
        with suppress(LookupError):
            value = value_at(reference, check.field)
            forms = [*check.also, _rewritten(value)]
            forms += [value[::-1]] if check.type in ("set", "rows") and isinstance(value, list) else []
            yield from ((check.field, form) for form in forms if repr(form) != repr(value))


def _rewritten(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_rewritten, value))
    if isinstance(value, dict):
        return {name: _rewritten(item) for name, item in value.items()}
    if day := as_day(value):
        return f"{day:%B} {day.day}, {day.year:04}"
    if isinstance(value, str):
        return f" {value.swapcase().replace(' ', '  ')} " if value.isascii() else f" {value} "
    if is_number(value) and as_number(float(value)) == as_number(value):
        return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else float(value)
    return value
