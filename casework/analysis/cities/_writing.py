"""Writing the sixteen files."""

import csv
import hashlib
import io
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from casework.analysis.cities._cards import CARDS
from casework.analysis.cities._census import sum_to_units
from casework.analysis.cities._coverage import city_coverage, family_coverage
from casework.analysis.cities._reading import City
from casework.analysis.cities._shapes import square_kilometres
from casework.analysis.cities._summing import Sums
from casework.analysis.cities._units import Unit
from casework.analysis.cities._weather import Weather
from casework.analysis.cities.bundle import (
    BOUNDARIES,
    FILES,
    FORMAT,
    MANIFEST,
    SCHEMA,
    TABLES,
    Bundle,
    Coverage,
    Manifest,
    Part,
    Source,
)

_CROWDED_POINT_SHARE = 0.05


def assemble(name: str, city: City, sums: Sums, sources: list[Source], notes: list[str]) -> Bundle:
    units, coverage = city.units.units, city_coverage(sums.rows_by_day)
    census, census_notes = (
        sum_to_units(city.estimates, city.tracts, city.units) if city.estimates and city.tracts else ([], [])
    )
    tables = {
        "points.csv": sums.points,
        "families.csv": sums.families,
        "units.csv": [_unit_row(unit, sums) for unit in units],
        "census_proxy.csv": census,
        **_weather_tables(city.weather),
    }
    files = sums.files | {path: _csv(path, rows) for path, rows in tables.items()}
    files |= {path: text.encode() for path, text in CARDS.items()} | {BOUNDARIES: _geojson(units), SCHEMA: _schema()}
    station = _main_station(city.weather, coverage)
    lacks: dict[Part, str | None] = {
        "closures": None if sums.closed else "No kept request has a usable closing time.",
        "points": None if sums.points else "No kept request has usable coordinates.",
        "weather": None if station else _why_no_weather(city.weather),
        "boundaries": None if city.areas else "No boundaries were given.",
        "census": None if census else _why_no_census(city),
    }
    manifest = Manifest(
        format=FORMAT,
        city=name,
        timezone=city.timezone or None,
        unit_kind=city.unit_kind,
        units=[unit.unit for unit in units],
        unmatched_units=dict(city.units.unmatched.most_common(50)),
        families={
            family: {"requests": sum(days.values()), "coverage": family_coverage(days, coverage)}
            for family, days in sums.family_days.items()
        },
        coverage=coverage,
        weather_station=station,
        absent={part: why for part, why in lacks.items() if why},
        rows={"read": sums.kept + sum(sums.dropped.values()), "kept": sums.kept, "dropped": sums.dropped},
        quirks=sums.quirks,
        notes=[*notes, *city.units.notes, *_crowded_points(city), *city.weather.notes, *census_notes],
        sources=sorted(sources, key=lambda source: (source["role"], source["name"], source["sha256"])),
        files={path: hashlib.sha256(files[path]).hexdigest() for path in FILES if path != MANIFEST},
    )
    files[MANIFEST] = _json(manifest)
    return Bundle({path: files[path] for path in FILES})


def _json(value: Any) -> bytes:
    return (json.dumps(value, ensure_ascii=False, indent=1) + "\n").encode()


def _csv(path: str, rows: Iterable[Mapping[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(TABLES[path].columns), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def _schema() -> bytes:
    described: dict[str, Any] = {
        path: {
            "meaning": table.meaning,
            "keys": table.keys,
            "columns": {name: column._asdict() for name, column in table.columns.items()},
        }
        for path, table in TABLES.items()
    }
    described[BOUNDARIES] = {"meaning": "The units' shapes in longitude and latitude, with `unit` and `name`."}
    described[MANIFEST] = {"meaning": "Sources, hashes, the days covered, what is absent, and the account of rows."}
    return _json(described)


def _unit_row(unit: Unit, sums: Sums) -> dict[str, Any]:
    area = None if unit.shape is None else round(square_kilometres(unit.shape), 3)
    return {"unit": unit.unit, "name": unit.name, "requests": sums.unit_requests.get(unit.unit, 0), "area_km2": area}


def _geojson(units: Iterable[Unit]) -> bytes:
    import shapely

    features = ",\n".join(
        f'{{"type":"Feature","properties":{json.dumps({"unit": unit.unit, "name": unit.name})},'
        f'"geometry":{shapely.to_geojson(unit.shape)}}}'
        for unit in units
        if unit.shape is not None
    )
    return f'{{"type":"FeatureCollection","features":[\n{features}\n]}}\n'.encode()


def _weather_tables(weather: Weather) -> dict[str, list[dict[str, Any]]]:
    days = [{"station": station, "date": day, **values} for (station, day), values in sorted(weather.days.items())]
    dates = defaultdict(list)
    for station, day in sorted(weather.days):
        dates[station].append(day)
    stations = [
        {"station": id, "name": weather.names.get(id), "first_date": own[0], "last_date": own[-1], "days": len(own)}
        for id, own in dates.items()
    ]
    return {"weather_daily.csv": days, "weather_stations.csv": stations}


def _main_station(weather: Weather, coverage: Coverage) -> str | None:
    days = Counter(
        station
        for (station, day), values in sorted(weather.days.items())
        if "precipitation_mm" in values
        and coverage["start"] <= day <= coverage["end"]
        and not any(gap["start"] <= day <= gap["end"] for gap in coverage["gaps"])
    )
    return max(days, key=days.__getitem__, default=None)


def _why_no_weather(weather: Weather) -> str:
    return "The weather has no precipitation for the requests’ days." if weather.days else "No weather was given."


def _why_no_census(city: City) -> str:
    if not city.estimates:
        return "No census table was given."
    if not city.tracts:
        return "No file of tracts was given, to say where the census table’s tracts are."
    return "No unit has all its tracts in the census table. Tracts are placed by a column of units, or by boundaries."


def _crowded_points(city: City) -> list[str]:
    """An unknown portal's placeholder cannot be told from a busy place, so it is only reported."""
    crowded = Counter((round(north, 4), round(east, 4)) for _, east, north in city.points).most_common(3)
    return [
        f"{count / len(city.points):.0%} of a sample of points are at {north}, {east}, which may be a placeholder."
        for (north, east), count in crowded
        if count >= max(30, _CROWDED_POINT_SHARE * len(city.points))
    ]
