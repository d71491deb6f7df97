"""Bundles whose tables are drawn at random or typed in, which is quicker than building them from requests."""

import csv
import hashlib
import io
import json
from datetime import date, timedelta
from functools import cache
from itertools import product
from random import Random

from casework.analysis.cities.bundle import BOUNDARIES, DEFAULT_FAMILIES, FILES, MANIFEST, TABLES, Bundle


def bundle_of(tables, *, units, start, end, gaps=(), city="Testville"):
    """`tables` has rows in the order of each table's columns. Unit n is the square from longitude n to n + 1, ÷ 50."""
    files = dict.fromkeys(FILES, b"# A rule\n\nIts text.\n")
    for name, table in TABLES.items():
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows([table.columns, *tables.get(name, ())])
        files[name] = text.getvalue().encode()
    features = [
        {"type": "Feature", "properties": {"unit": unit, "name": unit}, "geometry": _square(int(unit))}
        for unit in units
    ]
    files[BOUNDARIES] = json.dumps({"type": "FeatureCollection", "features": features}).encode()
    coverage = {"start": start, "end": end, "gaps": [{"start": day, "end": day} for day in gaps]}
    families = {row[0]: {"requests": row[2], "coverage": coverage} for row in tables["families.csv"]}
    manifest = {"city": city, "unit_kind": "ward", "units": units, "families": families, "coverage": coverage}
    hashes = {path: hashlib.sha256(content).hexdigest() for path, content in files.items() if path != MANIFEST}
    files[MANIFEST] = json.dumps(manifest | {"absent": {}, "weather_station": "S1", "files": hashes}).encode()
    return Bundle(files)


def _square(at):
    corners = [(at, 0), (at + 1, 0), (at + 1, 1), (at, 1), (at, 0)]
    return {"type": "Polygon", "coordinates": [[[x / 50, y / 50] for x, y in corners]]}


@cache
def drawn_bundle(units=6, days=366, city="Testville", share_of_days=0.85):
    random, keys = Random(city), [str(unit) for unit in range(1, units + 1)]
    dates = [str(date(2024, 1, 1) + timedelta(at)) for at in range(days)]
    rain = {day: round(random.expovariate(0.3), 1) for day in dates}
    daily = [
        (day, unit, family, 1 + int(random.random() * (2 + int(unit) % 7 + rain[day] / 2)))
        for day, unit, family in product(dates, keys, DEFAULT_FAMILIES)
        if random.random() < share_of_days
    ]
    points = [
        (f"{unit}{family}{at}", dates[at], unit, family, random.random() / 50, (int(unit) + random.random() * 1.2) / 50)
        for unit, family, at in product(keys, DEFAULT_FAMILIES, range(20))
    ]
    tables = {
        "requests_daily.csv": daily,
        "closures_daily.csv": [(*row, round(row[3] ** 2 * random.random() * (3 + int(row[1])), 3)) for row in daily],
        "points.csv": points,
        "units.csv": [(unit, f"Hill and Dale {'x' * int(unit)}" if int(unit) % 2 else unit, 1, 4.9) for unit in keys],
        "families.csv": [(family, f"Type of {family}", 1000, dates[0], dates[-1]) for family in DEFAULT_FAMILIES],
        "weather_daily.csv": [
            (day, "S1", rain[day], "", random.randint(9, 30), random.randint(-5, 8)) for day in dates
        ],
        "weather_stations.csv": [("S1", "Airfield", dates[0], dates[-1], days)],
        "census_proxy.csv": [(unit, 20_000 + 1357 * int(unit), 300, 4) for unit in keys],
    }
    return bundle_of(tables, units=keys, start=dates[0], end=dates[-1], city=city)
