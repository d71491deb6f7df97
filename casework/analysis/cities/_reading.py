"""Reading all of a city's files, up to the point where families are needed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from casework.analysis.cities._census import Estimates, Tract, read_estimates, read_tracts
from casework.analysis.cities._database import Database
from casework.analysis.cities._loading import Source, check_columns, load
from casework.analysis.cities._shapes import Area, read_areas
from casework.analysis.cities._summing import sample_points
from casework.analysis.cities._units import Point, Units, find_units
from casework.analysis.cities._weather import Weather, read_weather
from casework.analysis.cities.families import name_key
from casework.analysis.cities.inputs import Choices, Inputs, Progress, Unanswered
from civi.tables import header_key
from civi.text import clean, normalise_space

MOST_NAMES = 2000
"""Of types, and of units. A column with more is free text."""


@dataclass
class RequestType:
    name: str
    texts: list[str | None]
    """Its spellings in the files."""
    rows: int = 0
    first: date | None = None
    last: date | None = None


@dataclass(frozen=True)
class City:
    """What was read. The requests themselves are in the database."""

    timezone: str
    unit_kind: str
    types: list[RequestType]
    unit_texts: list[str | None]
    units: Units
    areas: list[Area]
    is_place: str
    points: list[Point]
    weather: Weather
    estimates: Estimates | None
    tracts: list[Tract]


def read_city(database: Database, sources: list[Source], inputs: Inputs, choices: Choices, progress: Progress) -> City:
    """The small files come first, so that a fault in one is found at once."""
    check_columns(sources, choices, has_boundaries=bool(inputs.boundaries))
    layout = next((source.layout for source in sources if source.layout), None)
    timezone = _checked_timezone(database, choices.timezone) or (layout.timezone if layout else "")
    areas = read_areas(inputs.boundaries) if inputs.boundaries else []
    weather = read_weather(inputs.weather)
    estimates = read_estimates(inputs.census) if inputs.census else None
    tracts = read_tracts(inputs.tracts) if inputs.tracts else []
    load(database, sources, choices, timezone, progress)
    types = _types(_distinct(database, sources, "type"))
    names = Counter({text: rows for text, rows, *_ in _distinct(database, sources, "unit")})
    is_place, points = sample_points(database)
    header = next((header_key(source.header("unit")) for source in sources if "unit" in source.columns), "unit")
    is_usual = layout and (header == "unit" or header in layout.headers[4].split())
    kind = layout.unit_kind if layout and is_usual else header.replace("_", " ")[:40] or "unit"
    units = find_units(names, areas, points, kind, choices)
    return City(timezone, kind, types, list(names), units, areas, is_place, points, weather, estimates, tracts)


def _checked_timezone(database: Database, name: str) -> str:
    if not name:
        return ""
    zones = {zone.lower(): zone for (zone,) in database.rows("SELECT name FROM pg_timezone_names()")}
    if name.strip().lower() not in zones:
        raise Unanswered("timezone", f"“{name[:60]}” is not a time zone such as America/Chicago.")
    return zones[name.strip().lower()]


def _distinct(database: Database, sources: Sequence[Source], role: str) -> list[tuple[str | None, int, date, date]]:
    found = database.rows(
        f"SELECT {role}, count(*), min(day), max(day) FROM requests GROUP BY 1 ORDER BY 2 DESC, 1 "
        f"LIMIT {MOST_NAMES + 1}"
    )
    if len(found) > MOST_NAMES:
        source = next(source for source in sources if role in source.columns)
        raise Unanswered(
            "columns",
            f"{source.file.path.name}, column “{source.header(role)}”: it has more than {MOST_NAMES:,} different "
            f"values, which is too many for a {role}.",
        )
    return found


def _types(distinct: Sequence[tuple[str | None, int, date, date]]) -> list[RequestType]:
    types: dict[str, RequestType] = {}
    for text, rows, first, last in distinct:
        name = normalise_space(clean(text or ""))
        kind = types.setdefault(name_key(name), RequestType(name, []))
        kind.texts.append(text)
        kind.rows += rows
        kind.first = min(filter(None, (kind.first, first)), default=None)
        kind.last = max(filter(None, (kind.last, last)), default=None)
    return sorted(types.values(), key=lambda kind: (-kind.rows, kind.name))
