"""Text as it is stored, compared and counted."""

import re
from typing import Any

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def clean(text: str) -> str:
    """Make outside text storable: PostgreSQL refuses NUL, and both databases refuse lone surrogates."""
    if text.isascii() and "\x00" not in text:
        return text
    return _UNSTORABLE.sub(lambda found: "" if found[0] == "\x00" else "\ufffd", text)


def clean_json(value: Any) -> Any:
    """`clean` applied to every string in parsed JSON."""
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, list):
        return [clean_json(item) for item in value]
    if isinstance(value, dict):
        return {clean_json(key): clean_json(item) for key, item in value.items()}
    return value


def normalise_space(text: str) -> str:
    """The text with single spaces. Any run of Unicode white space, no-break space included, becomes one space."""
    return " ".join(text.split())


def counted(number: int, singular: str, plural: str = "") -> str:
    """`counted(1200, "page")` is "1,200 pages"."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"
