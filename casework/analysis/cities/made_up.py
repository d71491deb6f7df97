"""The raw files of a small made-up city, for the demo and for tests. Every figure is generated from a seed."""

import csv
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from casework.analysis.cities.building import build_bundle
from casework.analysis.cities.bundle import Bundle
from casework.analysis.cities.families import suggest_family
from casework.analysis.cities.inputs import Choices, Inputs

NAME = "Exampleton (made up)"
_WARDS = ("Alder", "Birch", "Cedar", "Dogwood", "Elm", "Fir", "Ginkgo", "Hazel")
_DAYS = [date(2024, 1, 1) + timedelta(offset) for offset in range(731)]
_WEST, _SOUTH, _SIDE, _ACROSS = -40.0, 40.0, 0.03, 4  # In the Atlantic.
# Requests a day in a ward, their growth over the two years, the effect of a wet day, and the usual days to close.
_TYPES = {
    "Pothole": (0.5, 0.5, 0.9, 6),
    "Sidewalk Repair": (0.2, 0.0, 0.0, 20),
    "Missed Trash Pickup": (0.5, -0.3, 0.2, 2),
    "Illegal Dumping": (0.3, 0.2, -0.3, 4),
    "Street Light Out": (0.4, -0.2, 0.4, 9),
    "Graffiti Removal": (0.4, 0.7, -0.5, 5),
    "Noise Complaint": (0.15, 0.0, 0.0, 1),
}
CHOICES = Choices(
    columns={"id": "Ticket", "opened": "Received", "closed": "Completed", "type": "Problem", "unit": "Ward"},
    families={name: suggest_family(name) for name in _TYPES},
)


@cache
def made_up_bundle(seed: int = 0) -> Bundle:
    with TemporaryDirectory(prefix="civi-city-") as folder:
        return build_bundle(NAME, write_made_up_city(Path(folder), seed), CHOICES)


def write_made_up_city(folder: Path, seed: int = 0) -> Inputs:
    """Two years of requests in eight wards, with trends and an effect of rain. Build them with `CHOICES`."""
    random = Random(seed)
    folder.mkdir(parents=True, exist_ok=True)
    rain = {day: round(random.expovariate(3), 2) if random.random() < 0.3 else 0 for day in _DAYS}
    tracts = [(f"99001{ward + 1:04}{part:02}", ward) for ward in range(len(_WARDS)) for part in range(3)]
    (folder / "wards.geojson").write_text(json.dumps(_boundaries()))

    def table(name: str, header: str, rows: Iterable[Sequence[Any]]) -> Path:
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header.split(), *rows])
        return folder / name

    people = ((f"1400000US{tract}", random.randint(1500, 6000), random.randint(150, 600)) for tract, _ in tracts)
    return Inputs(
        requests=[
            table("311.csv", "Ticket Received Completed Problem Ward Latitude Longitude", _requests(random, rain))
        ],
        weather=[table("weather.csv", "STATION NAME DATE PRCP TMAX TMIN", _weather(random, rain))],
        boundaries=folder / "wards.geojson",
        census=table("census.csv", "GEO_ID B01003_001E B01003_001M", people),
        tracts=table("tracts.csv", "GEOID INTPTLAT INTPTLON", ((id, *_point(random, ward)) for id, ward in tracts)),
    )


def _corner(ward: int) -> tuple[float, float]:
    return _WEST + ward % _ACROSS * _SIDE, _SOUTH + ward // _ACROSS * _SIDE


def _point(random: Random, ward: int, towards: tuple[float, float] = (0.5, 0.5)) -> tuple[float, float]:
    east, north = (
        start + _SIDE * random.triangular(0.01, 0.99, mode) for start, mode in zip(_corner(ward), towards, strict=True)
    )
    return round(north, 5), round(east, 5)


def _boundaries() -> dict[str, Any]:
    features = []
    for ward, name in enumerate(_WARDS):
        west, south = _corner(ward)
        corners = ((0, 0), (1, 0), (1, 1), (0, 1), (0, 0))
        ring = [[round(west + x * _SIDE, 5), round(south + y * _SIDE, 5)] for x, y in corners]
        geometry = {"type": "Polygon", "coordinates": [ring]}
        features.append({"type": "Feature", "properties": {"ward": ward + 1, "name": name}, "geometry": geometry})
    return {"type": "FeatureCollection", "features": features}


def _weather(random: Random, rain: dict[date, float]) -> Iterator[Sequence[Any]]:
    for day in _DAYS:
        high = round(62 - 24 * math.cos((day.timetuple().tm_yday - 20) / 365 * math.tau) + random.gauss(0, 6))
        yield "ZZ000000001", "EXAMPLETON (MADE UP)", day, f"{rain[day]:.2f}", high, high - random.randint(8, 20)


def _requests(random: Random, rain: dict[date, float]) -> Iterator[Sequence[Any]]:
    cells = [
        (ward, name, random.uniform(0.4, 1.8), random.uniform(0.6, 1.6), (random.random(), random.random()))
        for ward in range(len(_WARDS))
        for name in _TYPES
    ]
    number = 0
    for offset, day in enumerate(_DAYS):
        for ward, name, volume, slowness, centre in cells:
            rate, growth, wet, days = _TYPES[name]
            rate *= volume * (1 + growth * offset / len(_DAYS)) * (1 + wet * (rain[day] > 0))
            rate *= 0.6 if day.weekday() > 4 else 1
            elapsed = random.expovariate(rate)
            while elapsed < 1:
                number += 1
                opened = datetime(day.year, day.month, day.day) + timedelta(minutes=int(elapsed * 1440))
                closed = opened + timedelta(minutes=int(random.expovariate(1 / (days * slowness)) * 1440) + 1)
                is_open = random.random() < 0.06 or closed.date() > _DAYS[-1]
                named = "" if random.random() < 0.02 else ward + 1
                row = f"EX-{number:06}", opened, "" if is_open else closed, name, named, *_point(random, ward, centre)
                yield from [row] * (2 if random.random() < 0.005 else 1)
                elapsed += random.expovariate(rate)
