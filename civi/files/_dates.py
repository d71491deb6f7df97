"""Dates as people and spreadsheets write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from civi.languages import with_iso_date

_YEAR_FIRST = re.compile(r"\d{4}\D")
_EAST_ASIAN = re.compile(r"^(\d{4})[年년] ?(\d\d?)[月월] ?(\d\d?)[日일]")
_FRACTION_BEFORE_SECONDS = re.compile(r"\d{4}-\d\d-\d\d.\d\d(?::\d\d)?[.,]\d")
_SERIAL_NUMBER = re.compile(r"[2-7]\d{4}(?:[.,]\d+)?", re.ASCII)
_SERIAL_ORIGIN = datetime(1899, 12, 30, tzinfo=UTC)
_LONGEST = 60


@lru_cache(maxsize=1024)
def readings(text: str) -> dict[bool, datetime]:
    """The times in UTC that a text can mean, keyed by whether the day is read before the month."""
    text = with_iso_date(_EAST_ASIAN.sub(r"\1-\2-\3 ", text).strip())
    text = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)", "", text)  # dateutil reads GMT+2 as -2.
    if _FRACTION_BEFORE_SECONDS.match(text):  # Python reads 14.05 as 14:00:00.05.
        return {}
    with suppress(ValueError, OverflowError):
        return dict.fromkeys([True, False], _in_utc(datetime.fromisoformat(text)))
    if _SERIAL_NUMBER.fullmatch(text):  # A spreadsheet's date that has lost its format.
        seconds = round(float(text.replace(",", ".")) * 86_400)
        return dict.fromkeys([True, False], _SERIAL_ORIGIN + timedelta(seconds=seconds))
    if len(text) > _LONGEST or re.search(r"[A-Z]{3} ?[+-]\d\d?(?::\d\d)?$", text):
        return {}
    try:
        found = {day_first: _parsed(text, day_first and not _YEAR_FIRST.match(text)) for day_first in (True, False)}
    except (ValueError, OverflowError):
        return {}
    # dateutil swaps a day and a month that cannot be in the order asked for. Which it did shows the column's order.
    if numbers := re.match(r"(\d\d?)[-/. ]+(\d\d?)\D", text):
        return {day_first: moment for day_first, moment in found.items() if int(numbers[1 + day_first]) <= 12}
    return found


def _parsed(text: str, day_first: bool) -> datetime:
    from dateutil.parser import parse

    defaults = datetime(2000, 1, 1), datetime(2004, 3, 3)
    one, other = (parse(text, default=default, dayfirst=day_first, tzinfos=_offset) for default in defaults)
    if one != other:
        raise ValueError("The day, month or year is missing.")
    return _in_utc(one)


def _offset(name: str | None, seconds: int | None) -> int:
    if name and seconds != 0:
        raise ValueError("A time zone’s name is ambiguous.")
    return seconds or 0


def _in_utc(moment: datetime) -> datetime:
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
