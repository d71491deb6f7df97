"""The format of a city bundle, and a reader of one. It needs no Django.

Tables are UTF-8 CSV with a header, sorted by their keys. Dates are ISO text, and an empty cell is a missing value.
"""

import csv
import hashlib
import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

FORMAT = 1
DEFAULT_FAMILIES = ("streets", "sanitation", "lighting", "graffiti")
POINTS_PER_CELL = 20


class Column(NamedTuple):
    type: Literal["date", "text", "integer", "number"]
    meaning: str


class Table(NamedTuple):
    meaning: str
    keys: tuple[str, ...]
    columns: dict[str, Column]


_OPENED = Column("date", "The local day on which the request was opened.")
_UNIT = Column("text", "One of the city's own units, as in units.csv.")
_FAMILY = Column("text", "A family of request types, as in families.csv.")
_STATION = Column("text", "NOAA's id of the station.")

TABLES = {
    "requests_daily.csv": Table(
        "Requests by day, unit and family. No row means zero on a day that manifest.json's coverage includes, "
        "and missing on any other day.",
        ("date", "unit", "family"),
        {"date": _OPENED, "unit": _UNIT, "family": _FAMILY, "requests": Column("integer", "Requests opened.")},
    ),
    "closures_daily.csv": Table(
        "For each row of requests_daily.csv, how many of those requests closed. The mean days to close of any rows "
        "is the sum of total_days over the sum of closed.",
        ("date", "unit", "family"),
        {
            "date": _OPENED,
            "unit": _UNIT,
            "family": _FAMILY,
            "closed": Column("integer", "Those with a closing time that is not before the opening time."),
            "total_days": Column("number", "The sum of their days from opening to closing, with fractions of a day."),
        },
    ),
    "points.csv": Table(
        f"A sample of at most {POINTS_PER_CELL} located requests for each family and unit, chosen by a hash of the "
        "id. Its counts are not the city's counts.",
        ("family", "unit", "record"),
        {
            "record": Column("text", "A hash of the request's id."),
            "date": _OPENED,
            "unit": _UNIT,
            "family": _FAMILY,
            "latitude": Column("number", "Degrees north."),
            "longitude": Column("number", "Degrees east."),
        },
    ),
    "units.csv": Table(
        "The city's own units.",
        ("unit",),
        {
            "unit": Column("text", "Its key in every other file."),
            "name": Column("text", "Its name."),
            "requests": Column("integer", "Its requests in the whole bundle."),
            "area_km2": Column("number", "The area of its boundary in square kilometres. Empty if it has none."),
        },
    ),
    "families.csv": Table(
        "Which of the city's request types went into which family.",
        ("family", "type"),
        {
            "family": Column("text", "Its key in every other file."),
            "type": Column("text", "The request type, as the city names it."),
            "requests": Column("integer", "The type's requests in the whole bundle."),
            "first_date": Column("date", "The day of its first request."),
            "last_date": Column("date", "The day of its last request."),
        },
    ),
    "weather_daily.csv": Table(
        "NOAA's daily observations. An empty cell or an absent day is missing, not zero.",
        ("station", "date"),
        {
            "date": Column("date", "The day of the observation."),
            "station": _STATION,
            "precipitation_mm": Column("number", "Rain and melted snow in millimetres. A trace is 0."),
            "snowfall_mm": Column("number", "Snowfall in millimetres. A trace is 0."),
            "tmax_c": Column("number", "The highest temperature in degrees Celsius."),
            "tmin_c": Column("number", "The lowest temperature in degrees Celsius."),
        },
    ),
    "weather_stations.csv": Table(
        "The stations of weather_daily.csv.",
        ("station",),
        {
            "station": _STATION,
            "name": Column("text", "Its name, if the source gives one."),
            "first_date": Column("date", "Its first day."),
            "last_date": Column("date", "Its last day."),
            "days": Column("integer", "Its rows in weather_daily.csv."),
        },
    ),
    "census_proxy.csv": Table(
        "Census tracts summed to units, each tract whole. It is a proxy: tracts do not follow the units' lines.",
        ("unit",),
        {
            "unit": _UNIT,
            "population": Column("integer", "The sum of its tracts' estimates."),
            "margin_of_error": Column("number", "At 90%: the root of the sum of its tracts' squared margins."),
            "tracts": Column("integer", "The tracts summed."),
        },
    ),
}
BOUNDARIES, MANIFEST, SCHEMA = "boundaries.geojson", "manifest.json", "schema.json"
"""The boundaries are a FeatureCollection in longitude and latitude, with the properties `unit` and `name`."""
POLICIES = (
    "policy/reports_are_not_need.md",
    "policy/proxies_are_not_people.md",
    "policy/association_is_not_cause.md",
    "policy/units_do_not_compare_across_cities.md",
    "policy/missing_is_not_zero.md",
)
FILES = (*TABLES, BOUNDARIES, MANIFEST, SCHEMA, *POLICIES)

REASONS = {
    "repeated_id": "Its id was seen before",
    "marked_duplicate": "Its portal marks it a duplicate",
    "no_family": "Its type has no family",
    "no_date": "It has no usable date",
    "no_unit": "It has no usable unit",
}
"""Why a row is dropped. The first that applies is counted."""
QUIRKS = {
    "unit_from_coordinates": "Placed in a unit by its coordinates",
    "placeholder_point": "Its point is a placeholder or far from the city, and is not used",
    "no_point": "It has no coordinates",
    "closed_before_opened": "Closed before it opened, and not counted as closed",
    "closed_at_opening": "Closed within a second of opening",
    "unusable_closing_date": "Its closing date cannot be used, so it is not counted as closed",
    "marked_to_be_deleted": "Its status is “TO BE DELETED”",
}
"""What is counted among the kept rows."""

Part = Literal["closures", "points", "weather", "boundaries", "census"]


class Period(TypedDict):
    """A range of days. Both days are included."""

    start: str
    end: str


class Coverage(Period):
    gaps: list[Period]
    """Days between `start` and `end` that are missing, not zero."""


class Family(TypedDict):
    requests: int
    coverage: Coverage
    """Within the bundle's. It is narrower where the sources lack this family for a time."""


class Rows(TypedDict):
    """The counts of a source's rows. `read` equals `kept` plus the sum of `dropped`, which is by reason."""

    read: int
    kept: int
    dropped: dict[str, int]


class Source(TypedDict):
    role: str
    name: str
    sha256: str


class Manifest(TypedDict):
    format: int
    city: str
    timezone: str | None
    unit_kind: str
    """What the city calls one unit, in lower case: `council district`."""
    units: list[str]
    unmatched_units: dict[str, int]
    """The rows of each name in the unit column that is no boundary's."""
    families: dict[str, Family]
    coverage: Coverage
    weather_station: str | None
    """The station with the most days of precipitation inside the coverage."""
    absent: dict[Part, str]
    """Why each of these parts is empty or of no use."""
    rows: Rows
    quirks: dict[str, int]
    notes: list[str]
    sources: list[Source]
    files: dict[str, str]
    """The SHA-256 of each other file."""


_READERS: dict[str, Any] = {"date": str, "text": str, "integer": int, "number": float}


@dataclass(frozen=True, eq=False)
class Bundle:
    """The sixteen files by path. What it returns is cached, and must not be changed."""

    files: Mapping[str, bytes]
    _rows: dict[str, list[dict[str, Any]]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def from_folder(cls, folder: Path) -> "Bundle":
        return cls({path: (folder / path).read_bytes() for path in FILES})

    def write(self, folder: Path) -> None:
        for path, content in self.files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)

    @cached_property
    def manifest(self) -> Manifest:
        return json.loads(self.files[MANIFEST])

    @property
    def digest(self) -> str:
        """The hash of the manifest, which holds the other files' hashes."""
        return hashlib.sha256(self.files[MANIFEST]).hexdigest()

    @cached_property
    def features(self) -> list[dict[str, Any]]:
        return json.loads(self.files[BOUNDARIES])["features"]

    def rows(self, table: str) -> list[dict[str, Any]]:
        """Typed by `TABLES`. A date stays ISO text, and an empty cell is None."""
        if table not in self._rows:
            readers = {name: _READERS[column.type] for name, column in TABLES[table].columns.items()}
            self._rows[table] = [
                {name: readers[name](cell) if cell else None for name, cell in row.items()}
                for row in csv.DictReader(io.StringIO(self.files[table].decode(), newline=""))
            ]
        return self._rows[table]

    def has(self, part: Part) -> bool:
        return part not in self.manifest["absent"]

    def covers(self, start: str, end: str, family: str | None = None) -> bool:
        """Whether no day from `start` to `end` is missing, for the city or for one of its families."""
        coverage = self.manifest["families"][family]["coverage"] if family else self.manifest["coverage"]
        inside = coverage["start"] <= start and end <= coverage["end"]
        return inside and not any(gap["start"] <= end and start <= gap["end"] for gap in coverage["gaps"])
