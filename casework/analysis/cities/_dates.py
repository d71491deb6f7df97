"""SQL that reads a column of dates and times. The sample's own format is tried first, as it is far quicker."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from casework.analysis.cities._database import literal

SHOWS_ORDER, READS_TWO_WAYS, SHOWS_OTHER_ORDER = 1, 2, 3

_NUMERIC = {"mdy": ["%m/%d/%Y", "%m-%d-%Y", "%m.%d.%Y"], "dmy": ["%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y"]}
_YEAR_FIRST = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%Y %b %d"]
_NAMED = [form.replace("%b", month) for form in ("%b %d %Y", "%d %b %Y", "%d-%b-%Y") for month in ("%b", "%B")]
_TIMES = ["%H:%M:%S", "%H:%M", "%H:%M:%S.%n", "%I:%M:%S %p", "%I:%M %p", "%I:%M:%S.%n %p"]
_STARTS_NUMERIC = r"(\d\d?)[-/.](\d\d?)[-/.]"
_PARTS = r"^(.*?)(?:[T ]+(\d\d?:\d\d[:.\d]*) ?([AP]M)? ?(Z|UTC|GMT)? ?(?:([+-])(\d\d):?(\d\d)?)?)?$"


def other_order(order: str) -> str:
    return "dmy" if order == "mdy" else "mdy"


def order_shown(sample: Sequence[str]) -> str | None:
    for text in sample:
        if (found := re.match(_STARTS_NUMERIC, text)) and (int(found[1]) > 12) != (int(found[2]) > 12):
            return "dmy" if int(found[1]) > 12 else "mdy"
    return None


def _usual_format(sample: Sequence[str], order: str) -> str:
    times = ["", *(f"{mark}{time}".replace("%n", "%f") for mark in " T" for time in _TIMES)]
    for form in (day + time for day in (_YEAR_FIRST[0], _NUMERIC[order][0], _YEAR_FIRST[-1]) for time in times):
        with suppress(ValueError, IndexError):
            datetime.strptime(sample[0], form)
            return form
    return "%Y-%m-%d %H:%M:%S"


def with_dates(rows: str, name: str, sample: Sequence[str], order: str, timezone: str) -> str:
    """The query `rows`, with columns read from its column `NAME_text`.

    `NAME` is the local time, `NAME_utc` the instant if an offset is given, and `NAME_order` what it says of `order`.
    """
    usual, text = _usual_format(sample, order), f"{name}_text"
    is_numeric = usual.startswith(_NUMERIC[order][0])
    cleaned = rf"upper(trim(regexp_replace({text}, '(,?[\s\p{{Z}}])+', ' ', 'g')))"
    parts = "['day', 'time', 'half', 'utc', 'sign', 'hours', 'minutes']"
    # Each step is a query of its own, so that no expression is computed twice.
    steps = [
        f"try_strptime({text}, '{usual}') AS quick",
        f"CASE WHEN quick IS NULL OR quick < '1000-01-01' THEN regexp_extract({cleaned}, '{_PARTS}', {parts}) END AS p",
        f"regexp_matches(p.day, '^{_STARTS_NUMERIC}') AS is_numeric",
        rf"""CASE WHEN is_numeric THEN try_strptime(p.day, {_NUMERIC[order]})
                  WHEN regexp_matches(p.day, '^[2-7]\d{{4}}([.,]\d+)?$')  -- A spreadsheet's count of days.
                  THEN TIMESTAMP '1899-12-30' + to_seconds(round(replace(p.day, ',', '.')::DOUBLE * 86400))
                  WHEN regexp_matches(p.day, '^\d{{4}}') THEN try_strptime(p.day, {_YEAR_FIRST})
                  WHEN p IS NOT NULL THEN try_strptime(p.day, {_NAMED}) END AS midnight""",
        f"""CASE WHEN p IS NULL THEN quick ELSE
                midnight + to_years(if(year(midnight) < 100, 2000, 0)) + if(p.time = '', INTERVAL 0 SECOND,
                try_strptime(trim(p.time || ' ' || p.half), {_TIMES})::TIMESTAMP - TIMESTAMP '1900-01-01')
            END AS written""",
        """CASE WHEN p.sign <> '' THEN written - to_minutes((p.sign || '1')::INT
                                                            * (p.hours::INT * 60 + ('0' || p.minutes)::INT))
                WHEN p.utc <> '' THEN written END AS utc""",
    ]
    for step in steps:
        rows = f"SELECT *, {step} FROM ({rows})"
    local = "written"
    if timezone:
        local = f"CASE WHEN utc IS NULL THEN written ELSE timezone({literal(timezone)}, timezone('UTC', utc)) END"
    return f"""
        SELECT * EXCLUDE (quick, p, is_numeric, midnight, written, utc), utc AS {name}_utc,
            CASE WHEN written BETWEEN '1980-01-01' AND '2100-01-01' THEN {local} END AS {name},
            CASE WHEN coalesce(is_numeric, {is_numeric}) THEN
                CASE WHEN written IS NULL THEN
                         if(midnight IS NULL AND try_strptime(p.day, {_NUMERIC[other_order(order)]}) IS NOT NULL,
                            {SHOWS_OTHER_ORDER}, NULL)
                     WHEN day(written) > 12 THEN {SHOWS_ORDER}
                     WHEN day(written) <> month(written) THEN {READS_TWO_WAYS} END
            END::TINYINT AS {name}_order
        FROM ({rows})"""
