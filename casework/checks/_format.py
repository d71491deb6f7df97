"""A submission's schema, and the format check. Its messages come from the schema alone, which is public."""

import json
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import cache
from itertools import islice
from typing import Any

from casework.checks._json import past_limits, read_json
from casework.checks._pointers import pointer_to, referenced
from casework.checks._values import as_day, as_number, comparable, is_number
from civi.errors import Refused
from civi.text import clean

_MOST_ERRORS = 20
_PROCESSOR_SECONDS = 5.0
_DIALECTS = ("draft-04", "draft-06", "draft-07", "2019-09", "2020-12")
_ends_at: ContextVar[float] = ContextVar("ends_at")


def read_schema(content: str | bytes, name: str = "submission.schema.json") -> dict[str, Any]:
    """Refuses a schema that is not valid, refers outside itself or does not describe an object."""
    from jsonschema import SchemaError

    schema = read_json(content, name)
    if not isinstance(schema, dict) or schema.get("type", "object") != "object":
        raise Refused(f"{name} must describe an object, with the answer’s fields under “properties”.")
    if not any(dialect in str(schema.get("$schema", "2020-12")) for dialect in _DIALECTS):
        raise Refused(f"{name}: “$schema” must name one of the JSON Schema drafts {', '.join(_DIALECTS)}.")
    try:
        _dialect(schema).check_schema(schema)
    except SchemaError as error:
        raise Refused(f"{name} is not a valid JSON Schema: {_place(error)}: {error.message[:300]}.") from error
    _check_references(schema, name)
    return schema


def _check_references(schema: dict[str, Any], name: str) -> None:
    from jsonschema import SchemaError
    from referencing.jsonschema import specification_with

    dialect = _dialect(schema)
    specification = specification_with(dialect.META_SCHEMA["$schema"])
    waiting, nodes = [schema], {}
    while waiting:
        if not isinstance(node := waiting.pop(), dict) or id(node) in nodes:
            continue
        nodes[id(node)] = node
        waiting += specification.subresources_of(node)
        inner = {"$schema", "$id"} if node is not schema else set()
        if unsupported := sorted(node.keys() & {"$dynamicRef", "$recursiveRef", *inner}):
            raise Refused(f"{name}: “{unsupported[0]}” is not supported inside a schema. Use “$defs” and “$ref”.")
        if "$ref" in node:
            try:
                waiting.append(target := referenced(schema, str(node["$ref"])))
                if id(target) not in nodes:
                    dialect.check_schema(target)
            except (LookupError, SchemaError):
                message = f"the “$ref” {node['$ref']} names no schema in this file, and no other is ever fetched"
                raise Refused(f"{name}: {message}.") from None
    if {"patternProperties", "unevaluatedProperties"} <= {keyword for node in nodes.values() for keyword in node}:
        raise Refused(f"{name}: with “patternProperties”, use “additionalProperties”, not “unevaluatedProperties”.")
    finished: set[int] = set()
    try:
        for node in nodes.values():
            _follow(schema, node, finished)
    except RecursionError:
        raise Refused(f"{name}: a “$ref” leads back to itself.") from None


def _follow(schema: dict[str, Any], node: Any, finished: set[int]) -> None:
    """Visits the schemas that apply to the same value as this one. A cycle among them raises RecursionError."""
    if isinstance(node, dict) and id(node) not in finished:
        others = [other for keyword in ("allOf", "anyOf", "oneOf") for other in node.get(keyword, ())]
        others += [referenced(schema, node["$ref"])] if "$ref" in node else []
        for other in [*others, *map(node.get, ("not", "if", "then", "else"))]:
            _follow(schema, other, finished)
        finished.add(id(node))


def format_errors(schema: dict[str, Any], answer: Any) -> list[str]:
    """What is wrong with an answer's format, field by field. `schema` is one that `read_schema` accepts."""
    from referencing import Registry

    if not isinstance(answer, dict):
        return ["The submission must be a JSON object."]
    if problem := past_limits(answer):
        return [clean(f"The submission {problem}.")]
    # With its `$schema`, a `$ref` to the root would switch to the library's own, unbounded validator.
    root = {keyword: value for keyword, value in schema.items() if keyword != "$schema"}
    validator = _bounded(_dialect(schema))(root, registry=Registry())
    _ends_at.set(time.thread_time() + _PROCESSOR_SECONDS)
    try:
        errors = [_described(error) for error in islice(validator.iter_errors(answer), _MOST_ERRORS + 1)]
    except (TimeoutError, RecursionError):
        return ["The submission takes too long to check against the schema. Make it shorter or less deeply nested."]
    return errors[:_MOST_ERRORS] + ["There are more errors."] * (len(errors) > _MOST_ERRORS)


def _described(error: Any) -> str:
    from jsonschema.exceptions import best_match

    error = best_match([error])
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


def _dialect(schema: dict[str, Any]) -> Any:
    import jsonschema as library

    classes = (library.Draft4Validator, library.Draft6Validator, library.Draft7Validator, library.Draft201909Validator)
    named = (found for name, found in zip(_DIALECTS, classes, strict=False) if name in str(schema.get("$schema")))
    return next(named, library.Draft202012Validator)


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
