"""The format check. Its messages come from the schema alone, which is public."""

import json
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import cache
from itertools import islice
from typing import Any

from casework.checks._json import past_limits
from casework.checks._schemas import dialect_of
from casework.checks.pointers import pointer_to
from casework.checks.values import as_day, as_number, comparable, is_number
from civi.text import clean

_MOST_ERRORS = 20
_PROCESSOR_SECONDS = 5.0
_ends_at: ContextVar[float] = ContextVar("ends_at")


def format_errors(schema: dict[str, Any], answer: Any, *, reword: Callable[[str, Any], str] | None = None) -> list[str]:
    """What is wrong with an answer's format, field by field. `schema` is one that `read_schema` accepts.

    `reword` gives another message for a keyword and its value. The keyword is "" if the answer cannot be checked.
    """
    from referencing import Registry

    def unchecked(message: str) -> list[str]:
        return [reword("", None) if reword else message]

    if not isinstance(answer, dict):
        return unchecked("The submission must be a JSON object.")
    if problem := past_limits(answer):
        return unchecked(clean(f"The submission {problem}."))
    # With its `$schema`, a `$ref` to the root would switch to the library's own, unbounded validator.
    root = {keyword: value for keyword, value in schema.items() if keyword != "$schema"}
    validator = _bounded(dialect_of(schema))(root, registry=Registry())
    _ends_at.set(time.thread_time() + _PROCESSOR_SECONDS)
    try:
        errors = [_described(error, reword) for error in islice(validator.iter_errors(answer), _MOST_ERRORS + 1)]
    except (TimeoutError, RecursionError):
        return unchecked(
            "The submission takes too long to check against the schema. Make it shorter or less deeply nested."
        )
    return errors[:_MOST_ERRORS] + ["There are more errors."] * (len(errors) > _MOST_ERRORS and not reword)


def _described(error: Any, reword: Callable[[str, Any], str] | None) -> str:
    from jsonschema.exceptions import best_match

    error = best_match([error])
    if reword:
        return clean(f"{_place(error)}: {reword(error.validator or 'false', error.validator_value)[:1000]}")
    value, message = repr(error.instance), error.message
    if error.validator == "type":
        types = [error.validator_value] if isinstance(error.validator_value, str) else error.validator_value
        message = f"{value} must be of type {' or '.join(types)}"
    elif error.validator == "enum":
        message = f"{value} must be one of {json.dumps(error.validator_value, ensure_ascii=False)}"
    if message.startswith(value):
        shown = json.dumps(error.instance, ensure_ascii=False)
        message = shown[:80] + "…" * (len(shown) > 80) + message.removeprefix(value)
    return clean(f"{_place(error)}: {message[:1000]}.")


def _place(error: Any) -> str:
    return pointer_to(error.absolute_path)[:200] or "Top level"


@cache
def _bounded(dialect: Any) -> Any:
    """The dialect with a time limit on every keyword, and without those whose cost a submission could blow up."""
    from jsonschema.validators import extend

    ours = {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "uniqueItems": _unique_items,
        "multipleOf": _multiple_of,
        "format": _date_format,
    }
    return extend(dialect, {name: _timed(keyword) for name, keyword in (dialect.VALIDATORS | ours).items()})


def _timed(keyword: Callable[..., Any]) -> Callable[..., Iterator[Any]]:
    from jsonschema import ValidationError

    def timed(*arguments: Any) -> Iterator[Any]:
        _seconds_left()
        for error in keyword(*arguments) or ():
            yield ValidationError(error) if isinstance(error, str) else error

    return timed


def _seconds_left() -> float:
    if (left := _ends_at.get() - time.thread_time()) <= 0:
        raise TimeoutError
    return left


def _matches(pattern: str, text: str) -> bool:
    import regex

    return bool(regex.search(pattern, text, timeout=_seconds_left(), concurrent=True))


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[Any]:
    if isinstance(value, str) and not _matches(pattern, value):
        yield f"{value!r} must match the pattern {pattern}"


def _pattern_properties(validator: Any, patterns: dict[str, Any], value: Any, schema: Any) -> Iterator[Any]:
    for name in value if isinstance(value, dict) else ():
        for pattern, described in patterns.items():
            if _matches(pattern, name):
                yield from validator.descend(value[name], described, path=name)


def _additional_properties(validator: Any, allowed: Any, value: Any, schema: Any) -> Iterator[Any]:
    known, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
    for name in value if isinstance(value, dict) else ():
        if name in known or any(_matches(pattern, name) for pattern in patterns):
            continue
        if allowed is False:
            yield f"“{name[:80]}” is not a field. The fields are: {', '.join(known) or 'none'}"
        else:
            yield from validator.descend(value[name], allowed, path=name)


def _unique_items(validator: Any, unique: bool, value: Any, schema: Any) -> Iterator[Any]:
    if unique and isinstance(value, list) and len({comparable(item, exactly=True) for item in value}) < len(value):
        yield "no item may be repeated"


def _multiple_of(validator: Any, step: Any, value: Any, schema: Any) -> Iterator[Any]:
    """As decimals: in floating point, 19.99 is no multiple of 0.01."""
    if is_number(value) and (as_number(value) or 0) % (as_number(step) or 1):
        yield f"{value!r} must be a multiple of {step}"


def _date_format(validator: Any, name: str, value: Any, schema: Any) -> Iterator[Any]:
    if name == "date" and isinstance(value, str) and not as_day(value):
        yield f"{value!r} must be a date, written YYYY-MM-DD"
