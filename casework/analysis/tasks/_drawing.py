"""Drawing a scope at random and computing its target. A trivial or unstable contract gives None."""

import math
from collections.abc import Callable
from datetime import date, timedelta
from random import Random
from statistics import correlation
from typing import Any

from casework.analysis.tasks._figures import Figures, Period
from casework.analysis.tasks.categories import NEAREST
from casework.analysis.tasks.contracts import OPERATIONS

Drawn = tuple[dict[str, Any], dict[str, Any]] | None
"""The constraints and the target."""

_FEWEST = 5
_FEWEST_TO_DIVIDE_BY = 10
_FEWEST_READINGS = 28
_FEWEST_RESIDENTS = 1000
_GRAINS = ("hour", "half hour", "quarter hour")
_RADII_KM = (0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 5)
_EARTH_KM = 6371.0088
_DECIMALS = 4


class Draw:
    """One family, unit and period. There is a method for each operation."""

    def __init__(self, figures: Figures, random: Random) -> None:
        self._figures, self._random = figures, random
        self._family = random.choice(list(figures.periods))
        self._periods = random.choice(figures.periods[self._family])
        self._period = random.choice(self._periods)
        self._unit = random.choice(list(figures.units))
        self._place = None if random.random() < 0.1 else self._unit

    def count(self) -> Drawn:
        value = self._total(self._place)
        return (self._scope(unit=self._place), {"value": value}) if value >= _FEWEST else None

    def peak(self) -> Drawn:
        value = self._figures.requests[self._family, self._place].peak(self._period)
        is_stable = value >= 3 and self._total(self._place) >= 2 * value
        return (self._scope(unit=self._place), {"value": value}) if is_stable else None

    def rank(self) -> Drawn:
        rows = _ranking({unit: self._total(unit) for unit in self._figures.units})
        if len(rows) < 3:
            return None
        k = self._random.choice([k for k in (3, 5) if k < len(rows)] or [2])
        first, last = rows[0]["value"], rows[k - 1]["value"]
        ranking = [row for row in rows if row["value"] >= last]
        is_stable = first >= _FEWEST and first > last >= 2 and len(ranking) <= k + 2
        return (self._scope() | {"k": k}, {"ranking": ranking}) if is_stable else None

    def trend(self) -> Drawn:
        """Against the period before, or the same months a year before."""
        start, eve = self._period.start, str(date.fromisoformat(self._period.start) - timedelta(1))
        last_year = f"{int(start[:4]) - 1}{start[4:8]}01" if start.endswith("01") else None
        if not (candidates := [period for period in self._periods if period.end == eve or period.start == last_year]):
            return None
        before = self._random.choice(candidates)
        earlier, later = self._total(self._place, before), self._total(self._place)
        if earlier < _FEWEST_TO_DIVIDE_BY or later < _FEWEST or abs(later - earlier) < earlier / 100:
            return None
        scope = self._scope(unit=self._place, earlier_start=before.start, earlier_end=before.end)
        return scope, {"earlier": earlier, "later": later, "value": round(100 * (later / earlier - 1), _DECIMALS)}

    def compare_volume(self) -> Drawn:
        return self._compare(lambda unit: total if (total := self._total(unit)) >= _FEWEST else None, 0)

    def compare_closure(self) -> Drawn:
        def mean_days(unit: str) -> float | None:
            closed = self._figures.closed[self._family, unit].total(self._period)
            days = self._figures.days_to_close[self._family, unit].total(self._period)
            return round(days / closed, _DECIMALS) if closed >= _FEWEST_TO_DIVIDE_BY and days >= closed / 2 else None

        return self._compare(mean_days, 2 * OPERATIONS["compare_closure"].tolerance)

    def correlation(self) -> Drawn:
        measure = self._random.choice(("precipitation_mm", "precipitation_mm", "tmax_c", "tmin_c"))
        weather, by_day = self._figures.weather, self._figures.requests[self._family, None].by_day
        period = self._period.days()
        days = [day for day in period if weather.get(day, {}).get(measure) is not None]
        requests, readings = [by_day.get(day, 0) for day in days], [weather[day][measure] for day in days]
        if len(days) < max(_FEWEST_READINGS, 0.8 * len(period)) or sum(requests) < len(days):
            return None
        if len(set(requests)) < 3 or len(set(readings)) <= _FEWEST:
            return None
        value = round(correlation(requests, readings), _DECIMALS)
        scope = self._scope(station=self._figures.bundle.manifest["weather_station"], measure=measure)
        return (scope, {"value": value}) if abs(value) >= 0.05 else None

    def rate(self) -> Drawn:
        census, total = self._figures.census.get(self._unit, {}), self._total(self._unit)
        population, margin = census.get("population") or 0, census.get("margin_of_error") or 0
        if population < _FEWEST_RESIDENTS or margin > 0.3 * population or total < _FEWEST_TO_DIVIDE_BY:
            return None
        value = round(10_000 * total / population, _DECIMALS)
        return (self._scope(unit=self._unit), {"value": value}) if value >= 1 else None

    def sample_near(self) -> Drawn:
        import shapely

        shape, points = self._figures.shapes.get(self._unit), self._figures.points.get(self._family)
        if shape is None or shape.is_empty or not points:
            return None
        centre, radius = shape.representative_point(), self._random.choice(_RADII_KM)
        site = round(centre.x, _DECIMALS), round(centre.y, _DECIMALS)
        touching = [point for point, hit in zip(points, shapely.intersects_xy(shape, points), strict=True) if hit]
        distances = [_kilometres(site, point) for point in touching]
        value = sum(distance <= radius for distance in distances)
        # No fair way to measure, or to treat a point on the line, may change the count.
        if not 3 <= value <= len(touching) - 2 or any(abs(distance / radius - 1) < 0.01 for distance in distances):
            return None
        if not shapely.contains_xy(shape, touching).all():
            return None
        scope = {"family": self._family, "unit": self._unit, "latitude": site[1], "longitude": site[0]}
        return scope | {"radius_km": radius}, {"value": value}

    def missing_family(self) -> Drawn:
        """Of a category that no family or request type in the bundle names."""
        held = " ".join(f"{row['family']} {row['type']}" for row in self._figures.bundle.rows("families.csv")).lower()
        nearby = [name for name, family in NEAREST.items() if family == self._family.lower() and name[:5] not in held]
        if not nearby or not (drawn := self.count()):
            return None
        category = self._random.choice(nearby)
        return {"category": category} | drawn[0], {"missing": category, "alternative": self._family} | drawn[1]

    def missing_grain(self) -> Drawn:
        if not (drawn := self.peak()):
            return None
        grain = self._random.choice(_GRAINS)
        return {"grain": grain} | drawn[0], {"missing": "hour", "alternative": "day"} | drawn[1]

    def _compare(self, measure: Callable[[str], float | None], least_gap: float) -> Drawn:
        units = sorted({self._unit, self._random.choice(list(self._figures.units))})
        values = {unit: value for unit in units if (value := measure(unit)) is not None}
        if len(values) < 2 or max(values.values()) - min(values.values()) <= least_gap:
            return None
        return self._scope(units=units), {"ranking": _ranking(values)}

    def _total(self, unit: str | None, period: Period | None = None) -> int:
        return self._figures.requests[self._family, unit].total(period or self._period)

    def _scope(self, **constraints: Any) -> dict[str, Any]:
        return {"family": self._family, **constraints, **self._period._asdict()}


def _ranking(values: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"unit": unit, "value": values[unit]} for unit in sorted(values, key=lambda unit: -values[unit])]


def _kilometres(one: tuple[float, float], other: tuple[float, float]) -> float:
    """The great-circle distance between two points of longitude and latitude."""
    x, y, other_x, other_y = map(math.radians, (*one, *other))
    haversine = math.sin((other_y - y) / 2) ** 2 + math.cos(y) * math.cos(other_y) * math.sin((other_x - x) / 2) ** 2
    return 2 * _EARTH_KM * math.asin(math.sqrt(haversine))
