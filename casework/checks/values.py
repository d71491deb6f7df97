"""Comparing JSON values, in each of the forms that a right answer may take."""

import re
import unicodedata
from collections.abc import Hashable
from contextlib import suppress
from datetime import date, datetime
from fractions import Fraction
from typing import Any

_PLAIN = str.maketrans("‘’‚“”„‐‑‒–—−", "'''\"\"\"------", "\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff")
# The space in "May 5, 2026" stays, or two numbers would become one.
_SPACE_BESIDE_PUNCTUATION = re.compile(r" (?=\W)|(?<=\W)(?!(?<=\d[.,]) \d) ")
_NUMBER = re.compile(r"([-+]?)[$€£]?([-+]?)((?:[1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.\d+)?)", re.ASCII)
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:.+)?")
_THREE_PARTS = re.compile(r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+)?(\w+)\W+(\w+)\W+(\w+)\.?")
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:length]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, 9)}
_LONGEST_FIGURE = 60


def plain_text(text: str) -> str:
    """Text without its case, its spacing and its typographic variants."""
    spaced = " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).casefold().split())
    return _SPACE_BESIDE_PUNCTUATION.sub("", spaced)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def as_number(value: Any) -> Fraction | None:
    """The exact decimal value of a number, or of text such as "-$1,250.00" or "(12.50)"."""
    if is_number(value):
        return Fraction(str(value))
    if not isinstance(value, str) or len(value) > _LONGEST_FIGURE:
        return None
    text = re.sub(r"^\((.*)\)$", r"-\1", plain_text(value))
    found = _NUMBER.fullmatch(text)
    if not found or not found[3] or (found[1] and found[2]):
        return None
    return Fraction(found[1] + found[2] + found[3].replace(",", ""))


def as_day(value: Any) -> date | None:
    """The one day that a text names. None for any other value, and for 03/04/2026, which reads two ways."""
    if not isinstance(value, str) or len(value) > _LONGEST_FIGURE:
        return None
    days = set()
    if _TIMESTAMP.fullmatch(stamp := value.strip().upper()):
        with suppress(ValueError):
            days.add(datetime.fromisoformat(stamp).date())
    elif re.search(r"\d{4}", value) and (found := _THREE_PARTS.fullmatch(plain_text(value))):
        first, second, last = (re.sub(r"(?<=\d)(?:st|nd|rd|th)$", "", part) for part in found.groups())
        for year, month, day in ((first, second, last), (last, first, second), (last, second, first)):
            with suppress(ValueError):
                if len(year) == 4 and len(day) <= 2 and (month in _MONTHS or len(month) <= 2):
                    days.add(date(int(year), _MONTHS.get(month) or int(month), int(day)))
    return days.pop() if len(days) == 1 else None


def comparable(value: Any, *, exactly: bool = False) -> Hashable:
    """A key that equivalent values share. `true` is not 1, and 1 is 1.0. `exactly` leaves text as it is."""
    if isinstance(value, str):
        return value if exactly else as_day(value) or plain_text(value)
    if isinstance(value, list):
        return "list", tuple(comparable(item, exactly=exactly) for item in value)
    if isinstance(value, dict):
        return "object", frozenset((name, comparable(item, exactly=exactly)) for name, item in value.items())
    # As text, because numbers can be chosen so that their hashes collide.
    return ("number", str(as_number(value))) if is_number(value) else ("constant", value)


def within(submitted: Any, expected: Any, tolerance: Any) -> bool:
    found, wanted = as_number(submitted), as_number(expected)
    return found is not None and wanted is not None and abs(found - wanted) <= Fraction(str(tolerance))
