"""From the table `requests` to the table `judged`, where each row is kept or has a reason, and on to the sums."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from casework.analysis.cities._database import Database, literal, path_literal
from casework.analysis.cities._layouts import PLACEHOLDER_POINTS
from casework.analysis.cities._loading import DUPLICATE, TO_BE_DELETED
from casework.analysis.cities._shapes import locate
from casework.analysis.cities._units import Point, Units, unit_key
from casework.analysis.cities.bundle import POINTS_PER_CELL, REASONS
from casework.analysis.cities.inputs import Progress

_SAMPLED_POINTS = 5000
_DEGREES_FROM_CENTRE = 2
_LOCATED_AT_ONCE = 1_000_000
_HAS_POINT = "(latitude IS NOT NULL AND longitude IS NOT NULL)"


def sample_points(database: Database) -> tuple[str, list[Point]]:
    """An SQL condition for a point that is a real place, and a sample of such points that no order of rows changes."""
    usable = "latitude BETWEEN -90 AND 90 AND longitude BETWEEN -180 AND 180 AND latitude <> 0 AND longitude <> 0"
    for north, east in PLACEHOLDER_POINTS:
        usable += f" AND (abs(latitude - {north}) > 1e-6 OR abs(longitude - {east}) > 1e-6)"
    sample = database.rows(
        f"SELECT unit, longitude, latitude FROM requests WHERE {usable} ORDER BY hash, 3, 2, 1 LIMIT {_SAMPLED_POINTS}"
    )
    if sample:
        east, north = (sorted(point[axis] for point in sample)[len(sample) // 2] for axis in (1, 2))
        usable += f" AND greatest(abs(latitude - {north}), abs(longitude - {east})) < {_DEGREES_FROM_CENTRE}"
        sample = [point for point in sample if max(abs(point[1] - east), abs(point[2] - north)) < _DEGREES_FROM_CENTRE]
    return f"coalesce({usable}, false)", sample


def judge(
    database: Database,
    types: Mapping[str | None, tuple[str, str]],
    names: Sequence[str | None],
    units: Units,
    is_place: str,
    progress: Progress,
) -> None:
    """`types` gives the name and family for each text of the type column that has a family."""
    kinds = sorted({(family, name) for name, family in types.values()})
    families = sorted({family for family, _ in kinds})
    numbers = {kind: (at, families.index(kind[0])) for at, kind in enumerate(kinds)}
    text, number = "VARCHAR", "SMALLINT"
    store = database.store
    store("kinds", {"kind": number, "family": text, "type": text}, ((at, *kind) for at, kind in enumerate(kinds)))
    store("families", {"family_at": number, "family": text}, enumerate(families))
    store("units", {"unit_at": number, "unit": text}, enumerate(unit.unit for unit in units.units))
    typed = ((given, *numbers[family, name]) for given, (name, family) in types.items())
    store("typed", {"type": text, "kind": number, "family_at": number}, typed)
    store("named", {"unit": text, "named_at": number}, ((name, units.index.get(unit_key(name))) for name in names))

    progress("Finding repeated ids", 0)
    database.run(
        """CREATE TABLE repeated AS SELECT hash, min(position) AS first FROM requests WHERE has_id
           GROUP BY hash HAVING count(*) > 1""",
        lambda share: progress("Finding repeated ids", share * 0.3),
    )
    _locate(database, units, is_place, progress)
    database.run(
        f"""CREATE TABLE judged AS
            SELECT CASE WHEN position > first THEN 1 WHEN mark = {DUPLICATE} THEN 2 WHEN kind IS NULL THEN 3
                        WHEN day IS NULL THEN 4 WHEN unit_at IS NULL THEN 5 ELSE 0 END::TINYINT AS reason,
                day, kind, family_at, unit_at, position, named_at IS NULL AS is_located, mark, has_closing,
                milliseconds, {_HAS_POINT} AS has_point,
                CASE WHEN {is_place} THEN hash END AS rank
            FROM (SELECT *, coalesce(named_at, located_at) AS unit_at FROM requests LEFT JOIN repeated USING (hash)
                  LEFT JOIN typed USING (type) LEFT JOIN named USING (unit) LEFT JOIN located USING (position))""",
        lambda share: progress("Summing", 0.6 + share * 0.4),
    )


def _locate(database: Database, units: Units, is_place: str, progress: Progress) -> None:
    import numpy as np

    database.rows("CREATE TABLE located (position BIGINT, located_at SMALLINT)")
    [(last,)] = database.rows("SELECT max(rowid) FROM loaded")
    for start in range(0, last + 1, _LOCATED_AT_ONCE) if units.shapes else ():
        progress("Placing points in units", 0.3 + 0.3 * start / (last + 1))
        points = database.connection.execute(
            f"""SELECT position, longitude, latitude
                FROM requests LEFT JOIN named USING (unit) SEMI JOIN typed USING (type)
                WHERE position >= {start} AND position < {start + _LOCATED_AT_ONCE}
                    AND named_at IS NULL AND {is_place}"""
        ).fetchnumpy()
        found = locate(units.shapes, points["longitude"], points["latitude"])
        if (inside := found >= 0).any():
            pairs = np.column_stack([points["position"][inside], found[inside]]).tolist()
            (path := database.folder / "located.csv").write_text("".join(f"{at},{unit}\n" for at, unit in pairs))
            database.rows(f"COPY located FROM {path_literal(path)} (HEADER false, AUTO_DETECT false)")


@dataclass(frozen=True)
class Sums:
    dropped: dict[str, int]
    kept: int
    closed: int
    quirks: dict[str, int]
    rows_by_day: dict[date, int]
    family_days: dict[str, dict[date, int]]
    unit_requests: dict[str, int]
    families: list[dict[str, Any]]
    points: list[dict[str, Any]]
    files: dict[str, bytes]


def sum_rows(database: Database) -> Sums:
    rows_by_day: dict[date, int] = defaultdict(int)
    by_reason = [0] * (len(REASONS) + 1)
    for reason, day, count in database.rows("SELECT reason, day, count(*) FROM judged GROUP BY ALL"):
        by_reason[reason] += count
        if day:
            rows_by_day[day] += count
    kept = "(FROM judged WHERE reason = 0)"
    conditions = {
        "unit_from_coordinates": "is_located",
        "placeholder_point": "has_point AND rank IS NULL",
        "no_point": "NOT has_point",
        "closed_before_opened": "milliseconds < 0",
        "closed_at_opening": "milliseconds BETWEEN 0 AND 999",
        "unusable_closing_date": "has_closing AND milliseconds IS NULL",
        "marked_to_be_deleted": f"mark = {TO_BE_DELETED}",
    }
    counts = ", ".join(f"count(*) FILTER ({condition})" for condition in conditions.values())
    [(closed, *quirks)] = database.rows(f"SELECT count(*) FILTER (milliseconds >= 0), {counts} FROM {kept}")
    database.rows(
        f"""CREATE TABLE daily AS
            SELECT day AS date, unit, family, requests, closed, (total / 86400000)::DECIMAL(18, 4) AS total_days
            FROM (SELECT day, unit_at, family_at, count(*) AS requests, count(*) FILTER (milliseconds >= 0) AS closed,
                         sum(greatest(milliseconds, 0)) AS total FROM {kept} GROUP BY ALL)
            JOIN units USING (unit_at) JOIN families USING (family_at) ORDER BY day, unit_at, family_at"""
    )
    family_days: dict[str, dict[date, int]] = defaultdict(dict)
    for family, day, count in database.rows("SELECT family, date, sum(requests) FROM daily GROUP BY ALL ORDER BY 1"):
        family_days[family][day] = count
    return Sums(
        dropped=dict(zip(REASONS, by_reason[1:], strict=True)),
        kept=by_reason[0],
        closed=closed,
        quirks=dict(zip(conditions, quirks, strict=True)),
        rows_by_day=dict(rows_by_day),
        family_days=family_days,
        unit_requests=dict(database.rows("SELECT unit, sum(requests) FROM daily GROUP BY unit")),
        families=_records(
            database,
            f"""SELECT family, type, requests, first_date, last_date FROM kinds JOIN (
                SELECT kind, count(*) AS requests, min(day) AS first_date, max(day) AS last_date FROM {kept} GROUP BY 1
                ) USING (kind) ORDER BY kind""",
        ),
        points=_records(
            database,
            f"""SELECT lower(lpad(hex(hash), 16, '0')) AS record, day AS date, units.unit, family,
                    round(latitude, 5) AS latitude, round(longitude, 5) AS longitude
                FROM (SELECT unit_at, family_at, unnest(arg_min(position, rank, {POINTS_PER_CELL})) AS position
                      FROM {kept} WHERE rank IS NOT NULL GROUP BY unit_at, family_at)
                JOIN requests USING (position) JOIN units USING (unit_at) JOIN families USING (family_at)
                ORDER BY family_at, unit_at, record""",
        ),
        files={
            "requests_daily.csv": _csv(database, "SELECT date, unit, family, requests FROM daily"),
            "closures_daily.csv": _csv(database, "SELECT date, unit, family, closed, total_days FROM daily"),
        },
    )


def _records(database: Database, query: str) -> list[dict[str, Any]]:
    rows = database.rows(query)
    names = [name for name, *_ in database.connection.description]
    return [dict(zip(names, row, strict=True)) for row in rows]


def _csv(database: Database, query: str) -> bytes:
    path = database.folder / "table.csv"
    database.rows(f"COPY ({query}) TO {literal(str(path))} (HEADER true, NEW_LINE '\\n')")
    return path.read_bytes()
