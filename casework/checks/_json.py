"""The limits on a submission, and on the JSON files that describe one."""

import math
from typing import Any

from casework.checks.pointers import pointer_to, values_in
from casework.packet_format.parsing import parse_json
from civi.errors import Refused

_MOST_CHARACTERS = 1_000_000
_MOST_VALUES = 50_000
_DEEPEST = 50


def read_json(content: bytes, name: str) -> Any:
    if problem := past_limits(value := parse_json(content, name)):
        raise Refused(f"{name}: this {problem}.")
    return value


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
