"""A bundle, indexed so that any sum over a period is quick."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from casework.analysis.cities.bundle import Bundle

_WEEKS = (2, 4, 6, 8)
_MONTHS = (1, 3, 6, 12)


class Period(NamedTuple):
    start: str
    end: str

    def days(self) -> list[str]:
        first, last = map(date.fromisoformat, self)
        return [str(first + timedelta(days)) for days in range((last - first).days + 1)]


class Series:
    """Amounts by day. A day that it lacks is zero."""

    def __init__(self, by_day: dict[str, Any]) -> None:
        self.by_day, self._days = by_day, sorted(by_day)
        self._sums = [0, *accumulate(by_day[day] for day in self._days)]

    def total(self, period: Period) -> Any:
        return self._sums[bisect_right(self._days, period.end)] - self._sums[bisect_left(self._days, period.start)]

    def peak(self, period: Period) -> Any:
        days = self._days[bisect_left(self._days, period.start) : bisect_right(self._days, period.end)]
        return max((self.by_day[day] for day in days), default=0)


_Index = defaultdict[tuple[str, str | None], Series]


class Figures:
    """A bundle's daily series, from which reference answers are computed.

    Series are by family and unit, where the unit None is the whole city.
    """

    def __init__(self, bundle: Bundle) -> None:
        self.bundle, self.city = bundle, bundle.manifest["city"]
        self.units = {row["unit"]: row["name"] or row["unit"] for row in bundle.rows("units.csv")}
        self.requests = self._index("requests_daily.csv", "requests")
        self.periods: dict[str, list[list[Period]]] = {}
        """For each family that has any: the periods without a missing day, in a list for each length."""
        for family, facts in sorted(bundle.manifest["families"].items()):
            lengths = _periods(facts["coverage"]["start"], facts["coverage"]["end"])
            covered = [[period for period in periods if bundle.covers(*period, family)] for periods in lengths]
            if any(covered):
                self.periods[family] = [periods for periods in covered if periods]

    @cached_property
    def closed(self) -> _Index:
        return self._index("closures_daily.csv", "closed")

    @cached_property
    def days_to_close(self) -> _Index:
        return self._index("closures_daily.csv", "total_days")

    @cached_property
    def weather(self) -> dict[str, dict[str, Any]]:
        station = self.bundle.manifest["weather_station"]
        return {row["date"]: row for row in self.bundle.rows("weather_daily.csv") if row["station"] == station}

    @cached_property
    def census(self) -> dict[str, dict[str, Any]]:
        return {row["unit"]: row for row in self.bundle.rows("census_proxy.csv")}

    @cached_property
    def shapes(self) -> dict[str, Any]:
        from shapely.geometry import shape

        return {feature["properties"]["unit"]: shape(feature["geometry"]) for feature in self.bundle.features}

    @cached_property
    def points(self) -> dict[str, list[tuple[float, float]]]:
        """Each family's sample, as longitude and latitude."""
        points = defaultdict(list)
        for row in self.bundle.rows("points.csv"):
            points[row["family"]].append((row["longitude"], row["latitude"]))
        return points

    def _index(self, table: str, column: str) -> _Index:
        amounts: defaultdict[tuple[str, str | None], Counter[str]] = defaultdict(Counter)
        for row in self.bundle.rows(table):
            for unit in (row["unit"], None):
                amounts[row["family"], unit][row["date"]] += row[column] or 0
        return defaultdict(lambda: Series({}), {key: Series(by_day) for key, by_day in amounts.items()})


def _periods(start: str, end: str) -> Iterator[list[Period]]:
    """Runs of weeks from a Monday, and calendar months, quarters, halves and years. Some reach past the dates."""
    first, last = date.fromisoformat(start), date.fromisoformat(end)
    mondays = [first + timedelta(days) for days in range(-first.weekday(), (last - first).days + 2, 7)]
    for weeks in _WEEKS:
        yield [_until(monday, later) for monday, later in zip(mondays, mondays[weeks:], strict=False)]
    months = [date(year, month, 1) for year in range(first.year, last.year + 2) for month in range(1, 13)]
    for length in _MONTHS:
        yield [_until(month, later) for month, later in pairwise(months[::length])]


def _until(first: date, after: date) -> Period:
    return Period(str(first), str(after - timedelta(1)))
