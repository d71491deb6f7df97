"""The city's units: those of its boundaries, or else the names in its unit column."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from casework.analysis.cities._shapes import Area, locate
from casework.analysis.cities.families import name_key
from casework.analysis.cities.inputs import Choices, Unanswered
from civi.files.problems import listed
from civi.tables import header_key
from civi.text import clean, normalise_space

# The portals' own keys, then the usual ones.
_KEYS = ("district_number", "council_district", "sup_dist", "area_numbe", "area_num_1", "unit", "ward", "district")
_NAMES = ("name", "community", "district_name", "neighborhood", "ward_name", "label")
_NOT_KEYS = re.compile(r"objectid|object_id|fid|shape_.*|.*_date|.*_at")
_NO_UNIT = {"", "0", "-1", "-", "na", "n/a", "nan", "null", "none", "unknown"}

Point = tuple[str | None, float, float]
"""The unit column's text, longitude and latitude."""


def unit_key(text: str | None) -> str:
    """ "5", "05" and "5.0" are one unit."""
    key = name_key(text or "")
    if re.fullmatch(r"\d{1,15}([.,]0+)?|\d(\.\d+)?e\+\d\d", key, re.ASCII):
        return f"{float(key.replace(',', '.')):.15g}"
    return key


def inert(text: str) -> str:
    """Text that no spreadsheet takes for a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


@dataclass(frozen=True)
class Unit:
    unit: str
    name: str
    shape: Any = None


@dataclass
class Units:
    units: list[Unit]
    index: dict[str, int]
    """The position in `units` for the key of each name that means one."""
    unmatched: Counter[str] = field(default_factory=Counter)
    """The rows of each name that is no boundary's, mapped or not."""
    boundary_key: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def shapes(self) -> list[Any]:
        """The units that have one come first."""
        return [unit.shape for unit in self.units if unit.shape is not None]


def find_units(
    names: Mapping[str | None, int], areas: Sequence[Area], points: Sequence[Point], kind: str, choices: Choices
) -> Units:
    """`names` counts the rows of each text in the unit column, and `points` is a sample of the located rows."""
    spelled: dict[str, str] = {}
    rows: Counter[str] = Counter()
    for text, count in sorted(names.items(), key=lambda pair: (-pair[1], pair[0] or "")):
        spelled.setdefault(unit_key(text), _spelling(text or ""))
        rows[unit_key(text)] += count
    mapped = {unit_key(name): unit for name, unit in choices.units.items() if unit.strip()}
    found = _of_boundaries(areas, rows, points, kind, choices.boundary_key) if areas else Units([], {})
    others = [key for key in rows if key not in found.index and key not in _NO_UNIT]
    if areas:
        found.unmatched.update({spelled[key]: rows[key] for key in others})
    added = [mapped[key] for key in rows if key in mapped]
    added += [] if areas else [spelled[key] for key in others if key not in mapped]
    for text in sorted(added, key=_in_order):
        if unit_key(text) not in found.index:
            found.index[unit_key(text)] = len(found.units)
            found.units.append(_unit(text, "", kind))
    found.index |= {key: found.index[unit_key(mapped[key])] for key in rows if key in mapped}
    if used := [f"{spelled[key] or '(blank)'} as {mapped[key]}" for key in rows if key in mapped]:
        found.notes.append(f"A person mapped these names to units: {listed(used, 50)}.")
    if left := [f"{name} ({count:,})" for name, count in found.unmatched.most_common() if unit_key(name) not in mapped]:
        found.notes.append(
            f"These names match no boundary, so their rows were placed by their coordinates, or dropped if they have "
            f"none: {listed(left, 20)}."
        )
    return found


def _spelling(text: str) -> str:
    return key if (key := unit_key(text)).isdecimal() else normalise_space(clean(text))[:120]


def _in_order(text: str) -> tuple[bool, int, str]:
    key = unit_key(text)
    return not key.isdecimal(), len(key) if key.isdecimal() else 0, key


def _unit(text: str, name: str, kind: str, shape: Any = None) -> Unit:
    unit = _spelling(text)
    if not unit.isdecimal() or not name or unit_key(name).isdecimal():
        name = f"{kind.capitalize()} {unit}" if unit.isdecimal() else unit
    return Unit(inert(unit), inert(_spelling(name)), shape)


def boundary_keys(areas: Sequence[Area]) -> list[str]:
    """The properties that every area has."""
    return [name for name in areas[0].properties if all(area.properties.get(name) for area in areas)]


def _of_boundaries(areas: Sequence[Area], rows: Counter[str], points: Sequence[Point], kind: str, key: str) -> Units:
    import shapely

    inside = locate([area.shape for area in areas], [x for _, x, _ in points], [y for *_, y in points])
    pairs = Counter((unit_key(text), int(at)) for (text, *_), at in zip(points, inside, strict=True) if at >= 0)
    candidates = boundary_keys(areas)
    values = {name: [unit_key(area.properties[name]) for area in areas] for name in candidates}
    agreeing = {name: sum(n for (text, at), n in pairs.items() if values[name][at] == text) for name in candidates}

    def fit(name: str) -> tuple[int, bool, int]:
        usual = (*_KEYS, *_NAMES, "id")
        rank = len(usual) - usual.index(header_key(name)) if header_key(name) in usual else 0
        is_distinct = len(set(values[name])) > len(areas) / 2
        return (
            agreeing[name] * is_distinct,
            is_distinct and 2 * sum(rows[v] for v in {*values[name]}) > rows.total(),
            rank,
        )

    if not key:
        key = max((name for name in candidates if not _NOT_KEYS.fullmatch(header_key(name))), key=fit, default="")
        key = key if key and any(fit(key)) else ""
    if key not in candidates:
        message = f"No property of the boundaries is known to name the units. All have: {listed(candidates, 20)}."
        raise Unanswered("boundary_key", message, keys=candidates)
    label = next((name for usual in _NAMES for name in candidates if header_key(name) == usual), key)
    grouped = defaultdict(list)
    for value, area in zip(values[key], areas, strict=True):
        grouped[value].append(area)
    found = Units([], {}, boundary_key=key)
    for value in sorted(grouped, key=_in_order):
        first, *more = grouped[value]
        shape = shapely.union_all([area.shape for area in grouped[value]]) if more else first.shape
        found.index[value] = len(found.units)
        found.units.append(_unit(first.properties[key], first.properties[label], kind, shape))
    found.index = {unit_key(unit.name): at for at, unit in enumerate(found.units)} | found.index
    if tested := sum(count for (text, _), count in pairs.items() if text in grouped):
        share = f"Of {tested:,} sampled requests with a unit and a point, {agreeing[key] / tested:.0%} lie in that unit"
        why = ": the lines may have been redrawn. The unit column decides." if agreeing[key] < 0.95 * tested else "."
        found.notes.append(share + why)
    return found
