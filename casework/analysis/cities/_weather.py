"""NOAA's daily summaries, in any of their layouts and units, as millimetres and degrees Celsius."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from casework.analysis.cities._small_files import first_bytes, sheet_of, text_of
from casework.analysis.cities._units import inert
from civi.errors import Refused
from civi.files.columns import read_moment, settle_dates
from civi.tables import Row, header_key

_ELEMENTS = {"prcp": "precipitation_mm", "snow": "snowfall_mm", "tmax": "tmax_c", "tmin": "tmin_c"}
_RANGES = {"prcp": (0, 2000), "snow": (0, 3000), "tmax": (-90, 60), "tmin": (-90, 60)}
_LONG_COLUMNS = ("station", "date", "element", "value", "m_flag", "q_flag")
_LONG_LINE = re.compile(r'^"?[A-Z0-9]{11}"?([,;\t|]) ?"?[-\d]{8,10}"?\1 ?"?[A-Z][A-Z0-9]{3}\b', re.MULTILINE)
_TITLE = re.compile(r'"?([^"\r\n]*?) ?\(([A-Z]{2}[A-Z0-9]{9})\)')
_UNITS = {"tenths": "tenths", "inch": "us", "in": "us", "fahrenheit": "us", "f": "us"}
_UNITS |= {"inches": "us", "mm": "metric", "millimeters": "metric", "celsius": "metric", "c": "metric"}
_MISSING = ("", "na", "n/a", "nan", "null", "m", "-", "-9999", "-9999.0")

_Reading = tuple[Row, str, str, str, str]
"""The row, the station, the element, the column and its units."""


@dataclass
class Weather:
    days: dict[tuple[str, str], dict[str, float]] = field(default_factory=lambda: defaultdict(dict))
    """By station and date."""
    names: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def read_weather(paths: Sequence[Path]) -> Weather:
    """Where files overlap, the first value of each station, day and element is kept."""
    weather, differing = Weather(), 0
    for path in paths:
        text = "" if first_bytes(path, 2) == b"PK" else text_of(path)
        long = _LONG_LINE.search(text[:4096])
        for row, station, element, column, units in _long(path, text, long[1]) if long else _wide(path, text, weather):
            if not (moment := read_moment(row, "date")):
                raise row.problem("date", "The date is missing.")
            day = weather.days[station, moment.date().isoformat()]
            if (value := _number(row, column)) is not None:
                value = _metric(value, element, units)
                if not _RANGES[element][0] <= value <= _RANGES[element][1]:
                    raise row.problem(column, f"“{row.get(column)}” gives {value:g} mm or °C, which cannot be right.")
                differing += abs(day.setdefault(_ELEMENTS[element], value) - value) > 1.5
    if differing:
        weather.notes.append(f"Weather values given twice that differ: {differing:,}. The first of each is kept.")
    return weather


def _long(path: Path, text: str, separator: str) -> Iterator[_Reading]:
    """One element in each row. A value that failed NOAA's quality checks has a flag, and is missing."""
    for number, line in enumerate(text.splitlines(), 1):
        cells = [cell.strip(' "') for cell in line.split(separator)]
        row = Row(path.name, "", number, dict(zip(_LONG_COLUMNS, cells, strict=False)))
        if (element := header_key(row.get("element"))) in _ELEMENTS and not row.get("q_flag"):
            yield row, inert(row.get("station")), element, "value", "tenths"


def _wide(path: Path, text: str, weather: Weather) -> Iterator[_Reading]:
    sheet = sheet_of(path, ("station", "date", *_ELEMENTS))
    sheet.require("date")
    columns = {
        element: column
        for column in reversed(sheet.columns)
        if (element := column.split("_")[0]) in _ELEMENTS and "attributes" not in column
    }
    if not columns:
        raise Refused(f"{path.name} has none of NOAA’s columns PRCP, SNOW, TMAX and TMIN.")
    stated = {
        element: next((units for word, units in _UNITS.items() if word in column.split("_")), "")
        for element, column in columns.items()
    }
    inferred = "" if all(stated.values()) else _infer_units(path, sheet.rows, columns)
    title = _TITLE.search(text[:500])
    settle_dates(sheet.rows, "date")
    for row in sheet.rows:
        station = inert(row.get("station")[:40] or (title[2] if title else "unnamed"))
        weather.names.setdefault(station, inert(row.get("name", "station_name") or (title[1] if title else ""))[:120])
        for element, column in columns.items():
            if not "".join(row.get(f"{element}_attributes").split(",")[1:2]).strip():
                yield row, station, element, column, stated[element] or inferred


def _infer_units(path: Path, rows: Sequence[Row], columns: dict[str, str]) -> str:
    """NOAA writes inches with two decimals beside whole °F, metric values with one decimal, and tenths with none."""

    def values(*elements: str) -> list[float]:
        found = (_number(row, columns[element]) for element in elements if element in columns for row in rows)
        return [value for value in found if value is not None]

    rain, heat = values("prcp"), values("tmax", "tmin")
    if any(value % 1 for value in heat):
        return "metric" if max(heat) <= 57 else "us"
    if any(re.search(r"[.,]\d\d$", row.get(columns.get("prcp", ""))) for row in rows):
        return "us"
    if any(value % 1 for value in rain):
        if max(heat, default=0) > 57:
            return "us"
        if max(rain) > 15:
            return "metric"
    elif max(map(abs, heat), default=0) > 135 or any(row.get("prcp_attributes") for row in rows):
        return "tenths"
    raise Refused(
        f"{path.name} does not show whether it is in inches, millimetres or NOAA’s tenths. Put the unit in each "
        "header: PRCP (inches), (mm) or (tenths), and TMAX (F), (C) or (tenths)."
    )


def _number(row: Row, column: str) -> float | None:
    if (text := row.stored(column).lower().replace("−", "-")) in _MISSING:
        return None
    if text == "t":
        return 0
    if not re.fullmatch(r"[-+]?(\d{1,9}([.,]\d*)?|\.\d+)(e[-+]?\d\d?)?", text, re.ASCII):
        raise row.problem(column, f"“{text[:40]}” is not a number.")
    return float(text.replace(",", "."))


def _metric(value: float, element: str, units: str) -> float:
    if units == "us":
        value = (value - 32) / 1.8 if element.startswith("t") else value * 25.4
    elif units == "tenths" and element != "snow":  # NOAA keeps snowfall in whole millimetres.
        value /= 10
    return round(value, 2) + 0.0
