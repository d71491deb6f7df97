"""Numbers and dates as people type them. What reads two ways is asked about, never guessed."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from django.utils.dateformat import format as format_date
from django.utils.formats import get_format
from django.utils.translation import gettext

from casework.checks.values import as_day
from civi.errors import Refused
from civi.languages import with_iso_date
from civi.translations import is_translated

_MONEY = re.compile(r"[$€£]|\b(?:dollars?|usd|euros?|eur|gbp)\b", re.IGNORECASE)
_PERCENT = re.compile(r"%|\bper ?cent", re.IGNORECASE)
_SIGNS = str.maketrans("−–—‐‑’", "-----'")
_SIGNED = re.compile(r"([-+]?) ?(\(?) ?([-+]?) ?([\d.,' ]*\d[.]?)(e[-+]?\d{1,2})? ?(\)?)(-?)", re.ASCII)
_GROUPED = re.compile(r"([1-9]\d{0,2}([.,' ])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_UNGROUPED = re.compile(r"(\d*)(?:[.,](\d+))?")
_LONGEST = 60


class Ambiguous(Refused):
    """Text that reads two ways. Each reading is a label, and text that can only be read that way."""

    def __init__(self, text: str, readings: Sequence[tuple[str, str]]) -> None:
        choices = gettext(" or ").join(label for label, _ in readings)
        super().__init__(gettext("Does “%(text)s” mean %(choices)s?") % {"text": text, "choices": choices})
        self.readings = list(readings)


def read_number(text: str, *, unit: str = "", whole: bool = False) -> int | float:
    """Reads “$1,250.50”, “1 250,5”, “(12)” or “3 days”. Raises `Ambiguous`, or `Refused` if it is no number."""
    text = text.strip()
    # Only wide forms are made plain: 10² is not 102.
    narrow = re.sub("[！-～]+", lambda wide: unicodedata.normalize("NFKC", wide[0]), text[:_LONGEST])
    bare = " ".join(narrow.translate(_SIGNS).casefold().split())
    if unit:
        bare = re.sub(rf"{re.escape(unit.casefold().removesuffix('s'))}s?$", "", bare)
    found = _SIGNED.fullmatch(_PERCENT.sub("", _MONEY.sub("", bare)).strip())
    signs = "".join(found.group(1, 2, 3, 7)) if found else ""
    values = []
    if found and len(text) <= _LONGEST and len(signs) <= 1 and bool(found[2]) == bool(found[6]):
        money = bool(_MONEY.search(f"{text} {unit}"))
        digits = _readings(found[4].strip().removesuffix("."), rarely_thousandths=money or whole)
        values = [Decimal(f"{'-' * (signs not in ('', '+'))}{one}{found[5] or ''}") for one in digits]
    if len(values) == 1 and is_percent(text) and not is_percent(unit):
        values.append(values[0] / 100)
    if not values:
        raise Refused(gettext("“%s” is not a number. Write it like 1250.50.") % text[:_LONGEST])
    if len(set(values)) > 1:
        plain = [f"{value.normalize():f}" for value in values]
        raise Ambiguous(text, [(for_reading(one), unmistakable(one)) for one in plain])
    if values[0] == values[0].to_integral_value():
        return int(values[0])
    if whole:
        raise Refused(gettext("“%s” is not a whole number.") % text)
    return float(values[0])


def is_percent(text: str) -> bool:
    return bool(_PERCENT.search(text))


def for_reading(plain: str) -> str:
    """A number in plain notation, with the active language's decimal separator."""
    return plain.replace(".", get_format("DECIMAL_SEPARATOR"))


def unmistakable(plain: str) -> str:
    """A number in plain notation, written so that its point cannot be taken for a thousands separator."""
    return plain + "0" * bool(_GROUPED.fullmatch(plain.removeprefix("-")))


def _readings(digits: str, *, rarely_thousandths: bool) -> list[str]:
    """Only one comma or point before three digits can be read in two ways. In English it is usually plain which."""
    grouped, ungrouped = _GROUPED.fullmatch(digits), _UNGROUPED.fullmatch(digits)
    readings = [f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"] if grouped else []
    readings += [f"0{ungrouped[1]}.{ungrouped[2] or 0}"] if ungrouped else []
    if is_translated():  # They may write as their language does, or as the case's files do.
        return readings
    if len(readings) == 2 and "," in digits and rarely_thousandths:
        return readings[:1]
    if len(readings) == 2 and "." in digits and not rarely_thousandths:
        return readings[1:]
    return readings


def read_date(text: str) -> date:
    """Reads “2026-03-04”, “4 March 2026” or “3/14/2026”. Raises `Ambiguous`, or `Refused` if it is no date."""
    text = text.strip()
    if day := as_day(with_iso_date(text)):
        return day
    if found := re.fullmatch(r"(\d\d?)\W+(\d\d?)\W+(\d{4})", text):
        first, second, year = found.groups()
        days = [as_day(f"{year}/{first}/{second}"), as_day(f"{year}/{second}/{first}")]
        if all(days):
            raise Ambiguous(text, [(in_words(day), day.isoformat()) for day in days if day])
    raise Refused(gettext("“%s” is not a date. Write it like 2026-03-14 or 14 March 2026.") % text[:_LONGEST])


def in_words(day: date) -> str:
    return format_date(day, gettext("j F Y"))
