"""Telling days without requests from days without data."""

from collections.abc import Mapping
from datetime import date, timedelta
from itertools import groupby

from casework.analysis.cities.bundle import Coverage, Period

_EXPECTED_IN_A_RUN = 20
_EXPECTED_IN_ANY = 200


def city_coverage(rows: Mapping[date, int]) -> Coverage:
    """The days that a city's files cover, from the rows of each day, kept or not."""
    days = [min(rows) + timedelta(offset) for offset in range((max(rows) - min(rows)).days + 1)]
    return _coverage(days, _missing(days, rows, set(), shortest=7, surely=28, expected_in_any=_EXPECTED_IN_ANY))


def family_coverage(requests: Mapping[date, int], city: Coverage) -> Coverage:
    days = _days(city)
    missing = {day for gap in city["gaps"] for day in _days(gap)}
    return _coverage(days, _missing(days, requests, missing, shortest=14, surely=365, expected_in_any=float("inf")))


def _days(period: Period) -> list[date]:
    start, end = date.fromisoformat(period["start"]), date.fromisoformat(period["end"])
    return [start + timedelta(offset) for offset in range((end - start).days + 1)]


def _missing(
    days: list[date], counts: Mapping[date, int], missing: set[date], shortest: int, surely: int, expected_in_any: float
) -> set[date]:
    """A run of empty days is missing if it is long, or if the same weekdays elsewhere would have filled it."""
    while True:
        known = [day for day in days if day not in missing]
        weekdays = [[counts.get(day, 0) for day in known if day.weekday() == weekday] for weekday in range(7)]
        rates = [sum(seen) / (len(seen) or 1) for seen in weekdays]
        found = set()
        for run in (list(run) for has_rows, run in groupby(known, counts.__contains__) if not has_rows):
            needed = _EXPECTED_IN_A_RUN if len(run) >= shortest else expected_in_any
            if len(run) >= surely or sum(rates[day.weekday()] for day in run) >= needed:
                found.update(run)
        if not found:
            return missing
        missing = missing | found


def _coverage(days: list[date], missing: set[date]) -> Coverage:
    known = [day for day in days if day not in missing]
    inside = (day for day in days if known[0] <= day <= known[-1])
    runs = [list(run) for is_missing, run in groupby(inside, missing.__contains__) if is_missing]
    gaps = [Period(start=run[0].isoformat(), end=run[-1].isoformat()) for run in runs]
    return Coverage(start=known[0].isoformat(), end=known[-1].isoformat(), gaps=gaps)
