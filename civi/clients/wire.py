"""Reading what a service sent, which may be anything: JSON, amounts, waits and error text."""

import json
import math
import re
import time
from collections.abc import Iterable, Mapping
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

from civi.errors import HaltingFault
from civi.text import clean, clean_json, normalise_space

_UNSTORABLE_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
_HIDDEN_KEY = "[key]"
# Keyless servers are given ordinary words as keys, and those must not be blanked out of an answer.
_SHORTEST_REAL_KEY = 20


def check_access(service: str, *, base_url: str, key: str) -> None:
    """Stop before sending: the HTTP library's own complaint about a malformed key would quote it."""
    if not re.fullmatch(r"[!-~]*", key):
        raise HaltingFault(f"The key for {service} holds a space or an unusual character. Copy it again.")
    try:
        parts = urlsplit(base_url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and base_url.isprintable()
    except ValueError:
        usable = False
    if not usable:
        raise HaltingFault(f"The base URL of {service} is not a web address. It must start with http:// or https://.")


def read_object(body: bytes, *, key: str) -> dict[str, Any] | None:
    """The body as a storable JSON object, or None if it is anything else."""
    value = read_json(body, keys=[key])
    return value if isinstance(value, dict) else None


def read_json(body: bytes, *, keys: Iterable[str]) -> Any:
    """The body as storable JSON without the keys, or None if it is not JSON."""
    text = body.decode("utf-8-sig", "replace")
    for key in keys:
        if len(key) >= _SHORTEST_REAL_KEY:
            text = text.replace(key, _HIDDEN_KEY)
    try:
        value = json.loads(text, parse_constant=lambda _: None)
        if _UNSTORABLE_ESCAPE.search(text):
            value = clean_json(value)
    except (ValueError, RecursionError):
        return None
    return value


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_amount(value: Any) -> float | None:
    """A finite number that is not negative, given as a number or a string. Anything else is unknown."""
    try:
        amount = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return amount if 0 <= amount < math.inf and not isinstance(value, bool) else None


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds that the service asks us to wait."""
    if (milliseconds := as_amount(headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    if (seconds := as_amount(value)) is not None:
        return seconds
    try:
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0.0)
    except (ValueError, OverflowError):
        return None


def quoted(words: str, *, key: str) -> str:
    """A service's own words as a closing sentence for a fault's message: short, and without the key."""
    if key:
        words = words.replace(key, _HIDDEN_KEY)
    words = normalise_space(clean(words[:2000]))
    if not words or words.startswith("<"):
        return ""
    return f" It said: “{words[:300]}{'…' if len(words) > 300 else ''}”"
