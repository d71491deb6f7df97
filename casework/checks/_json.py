"""Strict JSON, for a packet's own files."""

import json
import math
from collections import Counter
from typing import Any

from casework.checks._pointers import pointer_to, values_in
from civi.errors import Refused

_MOST_CHARACTERS = 1_000_000
_MOST_VALUES = 50_000
_DEEPEST = 50


def read_json(content: str | bytes, name: str) -> Any:
    """Refuses what is not JSON, a repeated key, and anything past a submission's limits."""
    if len(content) > 4 * _MOST_CHARACTERS:
        raise Refused(f"{name} is larger than {4 * _MOST_CHARACTERS // 10**6} MB.")
    try:
        text = content.removeprefix("\ufeff") if isinstance(content, str) else content
        value = json.loads(text, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, character {error.colno}"
        raise Refused(f"{name} is not valid JSON: {error.msg.removesuffix(' at')} at {place}.") from error
    except UnicodeDecodeError as error:
        raise Refused(f"{name} is not valid JSON: save it as UTF-8.") from error
    except RecursionError as error:
        raise Refused(f"{name} is nested more than {_DEEPEST} deep.") from error
    except ValueError as error:
        raise Refused(f"{name} is not valid JSON: {error}.") from error
    if problem := past_limits(value):
        raise Refused(f"{name} {problem}.")
    return value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError(f"“{Counter(name for name, _ in pairs).most_common(1)[0][0]}” is given twice in one object")
    return fields


def past_limits(value: Any) -> str:
    """What makes a value too large to check, or not JSON, as the rest of a sentence about it."""
    characters = 0
    for count, (path, item) in enumerate(values_in(value), start=1):
        characters += sum(len(text) for text in (item, *path[-1:]) if isinstance(text, str))
        if len(path) > _DEEPEST:
            return f"is nested more than {_DEEPEST} deep"
        if count > _MOST_VALUES or characters > _MOST_CHARACTERS:
            return f"holds more than {_MOST_VALUES:,} values or {_MOST_CHARACTERS:,} characters"
        if (isinstance(item, float) and not math.isfinite(item)) or (isinstance(item, int) and abs(item) > 1e308):
            return f"has a number that is not finite, or too large, at {pointer_to(path)[:200] or '/'}"
    return ""
