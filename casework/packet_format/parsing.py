"""A packet's text and JSON files, as people save them."""

import json
import math
from collections import Counter
from typing import Any

from casework.packet_format.limits import MAX_JSON_BYTES
from casework.packet_format.paths import printable
from civi.errors import Refused
from civi.text import clean_json


def text_of(content: bytes) -> str:
    from bs4 import UnicodeDammit

    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_json(content: bytes, where: str) -> Any:
    if len(content) > MAX_JSON_BYTES:
        raise Refused(f"{where}: this may have at most {MAX_JSON_BYTES // 1024**2} MB.")
    try:
        value = json.loads(text_of(content), object_pairs_hook=_object, parse_float=_finite, parse_constant=_finite)
        return clean_json(value)
    except json.JSONDecodeError as error:
        raise Refused(f"{where}, line {error.lineno}, column {error.colno}: this is not JSON ({error.msg}).") from None
    except ValueError as error:
        raise Refused(f"{where}: {error}.") from None
    except RecursionError:
        raise Refused(f"{where}: this is nested too deeply.") from None


def parse_object(content: bytes, where: str) -> dict[str, Any]:
    if not isinstance(value := parse_json(content, where), dict):
        raise Refused(f"{where}: this must be a JSON object, in braces.")
    return value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        name = Counter(name for name, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"“{printable(name)}” is given twice in one object")
    return found


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:40]} is not a finite number")
    return number
