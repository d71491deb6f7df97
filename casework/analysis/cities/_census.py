"""The population of each unit, from an ACS table of tracts and a file that says where each tract is."""

import io
import math
import re
import struct
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from casework.analysis.cities._shapes import is_geojson, locate, read_areas
from casework.analysis.cities._small_files import first_bytes, sheet_of
from casework.analysis.cities._units import Units, unit_key
from civi.errors import Refused
from civi.files.columns import keyed, read_count
from civi.files.problems import listed
from civi.tables import Row, limits

_IDS = ("geo_id", "geoid", "geoid20", "geoid10", "geoidfq", "geo_id2", "tract_geoid", "tract")
_NAMES = ("name", "geo_display_label")
_ESTIMATES = ("b01003_001e", "b01003_e001", "hd01_vd01", "population", "estimate")
_MARGINS = ("b01003_001m", "b01003_m001", "hd02_vd01", "margin_of_error", "moe")
_LATITUDES = ("intptlat", "intptlat20", "intptlat10", "latitude", "lat")
_LONGITUDES = ("intptlon", "intptlong", "intptlon20", "intptlon10", "longitude", "lon")
_LEAST_OVERLAP = 0.25
_UNIT_COLUMNS = ("unit", "ca", "community_area", "district", "ward", "neighborhood")


@dataclass(frozen=True)
class Estimates:
    tracts: dict[str, tuple[int | None, int | None]]
    """The population and its margin, by GEOID."""
    named: dict[tuple[str, str], set[str]]
    """GEOIDs by the tract's number and county."""
    note: str


@dataclass(frozen=True)
class Tract:
    row: Row
    shape: Any = None


def _geoid(row: Row) -> str:
    """Empty for a state, a county or a row of labels. A spreadsheet drops the first zero."""
    text = row.stored(*_IDS)
    if not text and all(parts := [row.get(name) for name in ("state", "county", "tract")]):
        text = "".join(parts)
    elif len(text) <= 6 and row.get("state") and row.get("county"):  # The API gives the three parts.
        text = row.get("state").zfill(2) + row.get("county").zfill(3) + text.zfill(6)
    found = re.fullmatch(r"(?:14000(?:00)?US)?(\d{10,11})(?:\.0)?", text, re.IGNORECASE)
    return found[1].zfill(11) if found else ""


def _name(text: Any) -> tuple[str, str] | None:
    found = re.match(r"census tract ([\d.]+)[,;] *([^,;]+?)(?: county)?[,;]", str(text).lower())
    return (found[1], found[2]) if found else None


def read_estimates(path: Path) -> Estimates:
    sheet = sheet_of(path, (*_IDS, *_ESTIMATES, *_MARGINS))
    if not set(_ESTIMATES) & set(sheet.columns):
        raise Refused(f"{path.name} has no column of population. Use ACS table B01003, or name a column “population”.")
    tracts: dict[str, tuple[int | None, int | None]] = {}
    named = defaultdict(set)
    others = 0
    for row in sheet.rows:
        if not (geoid := _geoid(row)):
            others += 1
            continue
        estimate = _count(row, _ESTIMATES), _count(row, _MARGINS)
        if tracts.setdefault(geoid, estimate) != estimate:
            raise row.problem("", f"tract {geoid} has another population or margin in an earlier row.")
        if name := _name(row.get(*_NAMES)):
            named[name].add(geoid)
    if not tracts:
        raise Refused(f"{path.name} has no tracts. It needs a column GEO_ID, with ids such as 1400000US17031010100.")
    repeats = len(sheet.rows) - others - len(tracts)
    note = f"Census rows: {len(tracts):,} tracts, {repeats:,} repeats, and {others:,} of labels or of other areas."
    return Estimates(tracts, named, note)


def _count(row: Row, columns: Sequence[str]) -> int | None:
    """The Bureau marks a controlled estimate, whose margin is 0, and writes signs or negative codes for no value."""
    column = next((column for column in columns if column in row.values), columns[0])
    if (text := row.get(column)) in ("*****", "-555555555"):
        return 0
    return None if re.fullmatch(r"[-*N]+|\(X\)|null|-\d{9}", text) else read_count(row, column)


def read_tracts(path: Path) -> list[Tract]:
    if path.suffix.lower() in (".shp", ".shx", ".prj"):
        if not (table := path.with_suffix(".dbf")).exists():
            raise Refused(f"{path.name} has no tract ids. Give the .dbf file that came with it.")
        path = table
    if path.suffix.lower() in (".dbf", ".zip"):
        return [Tract(row) for row in _dbase_rows(path)]
    if not is_geojson(path):
        return [Tract(row) for row in sheet_of(path, (*_IDS, *_LATITUDES, *_UNIT_COLUMNS)).rows]
    tracts = []
    for number, area in enumerate(read_areas(path), 1):
        inside = area.shape.representative_point()
        values = keyed(area.properties) | {"latitude": str(inside.y), "longitude": str(inside.x)}
        tracts.append(Tract(Row(path.name, "", number, values), area.shape))
    return tracts


def _dbase_rows(path: Path) -> Iterator[Row]:
    """The attribute table of a TIGER/Line shapefile, alone or in its zip."""
    content = first_bytes(path, limits.MAX_FILE_BYTES)
    try:
        if content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                [name] = [name for name in archive.namelist() if name.lower().endswith(".dbf") and "/._" not in name]
                content = archive.open(name).read(limits.MAX_FILE_BYTES)
        count, start, length = struct.unpack_from("<IHH", content, 4)
        fields = [struct.unpack_from("11s5xB", content, at) for at in range(32, start - 32, 32)]
        names = [name.split(b"\0")[0].decode("latin-1") for name, _ in fields]
        layout = struct.Struct("c" + "".join(f"{width}s" for _, width in fields))
        if layout.size != length:
            raise ValueError
        for index in range(count):
            flag, *cells = layout.unpack_from(content, start + index * length)
            if flag != b"*":
                values = dict(zip(names, (cell.decode("latin-1") for cell in cells), strict=True))
                yield Row(path.name, "", index + 1, keyed(values))
    except (struct.error, ValueError, zipfile.BadZipFile) as error:
        raise Refused(f"{path.name} is not a whole .dbf table, nor a zip that holds one.") from error


def sum_to_units(estimates: Estimates, tracts: Sequence[Tract], units: Units) -> tuple[list[dict[str, Any]], list[str]]:
    """The rows of census_proxy.csv, and notes. A unit with a tract that has no estimate is left out."""
    members = defaultdict(set)
    placed: dict[str, int] = {}
    for tract, at in zip(tracts, _places([tract.row for tract in tracts], units), strict=True):
        row, at = tract.row, at if at >= 0 or tract.shape is None else _most_overlapped(tract.shape, units)
        names = filter(None, map(_name, row.values.values()))
        matches = {geoid for name in names for geoid in estimates.named.get(name, ())}
        geoid = _geoid(row) or (matches.pop() if len(matches) == 1 else row.where)
        if placed.setdefault(geoid, at) != at:
            raise row.problem("", f"tract {geoid} is in another unit in an earlier row. A tract is summed whole.")
        if at >= 0:
            members[at].add(geoid)
    rows: list[dict[str, Any]] = []
    partial = []
    for at, geoids in sorted(members.items()):
        people, margins = zip(*(estimates.tracts.get(geoid, (None, None)) for geoid in geoids), strict=True)
        if None in people:
            partial.append(units.units[at].unit)
            continue
        margin = None if None in margins else round(math.sqrt(sum(margin**2 for margin in margins)), 1)
        unit = units.units[at].unit
        rows.append({"unit": unit, "population": sum(people), "margin_of_error": margin, "tracts": len(geoids)})
    summed = sum(row["tracts"] for row in rows)
    notes = [estimates.note, f"{summed:,} of the census table’s tracts are summed to {len(rows):,} units."]
    if partial:
        notes.append(
            f"These units have no population, as the census table lacks some of their tracts: {listed(partial, 20)}. "
            "The two files may be of different years."
        )
    return rows, notes


def _places(tracts: Sequence[Row], units: Units) -> list[int]:
    """Each tract's position in the units, or -1: by a column `unit`, by its point, or by a column that names units."""
    columns = list(tracts[0].values)
    if "unit" not in columns and units.shapes and set(_LATITUDES) & set(columns):
        east, north = ([_degrees(row, axis) for row in tracts] for axis in (_LONGITUDES, _LATITUDES))
        return locate(units.shapes, east, north).tolist()

    def named_by(column: str) -> list[int]:
        return [units.index.get(unit_key(row.get(column)), -1) for row in tracts]

    # In a table of two or three columns, any may be the unit. In a wider one, a code could match by chance.
    usual = [column for column in _UNIT_COLUMNS if column in columns]
    candidates = map(named_by, [*usual, *(columns if len(columns) <= 3 else ())])
    return next((places for places in candidates if max(places) >= 0), [-1] * len(tracts))


def _most_overlapped(shape: Any, units: Units) -> int:
    """A tract on a shore reaches far over the water, where its inner point may lie."""
    overlaps = [unit.intersection(shape).area if unit.intersects(shape) else 0 for unit in units.shapes]
    return overlaps.index(max(overlaps)) if sum(overlaps) >= _LEAST_OVERLAP * shape.area else -1


def _degrees(row: Row, columns: Sequence[str]) -> float:
    try:
        return float(row.stored(*columns).replace(",", "."))
    except ValueError:
        raise row.problem("", f"“{row.get(*columns)[:40]}” is not a latitude or longitude.") from None
