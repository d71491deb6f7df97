"""A bundle's tables in DuckDB, in memory and cut off from files and the network. Attempts on one bundle share it."""

import csv
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb

from casework.analysis.cities.bundle import BOUNDARIES, TABLES, Bundle
from civi.errors import Refused

SECONDS, MEGABYTES = 10.0, 512
CONTAINMENT = "containment"
"""The table of each sampled point's `record`, with the `unit` of each boundary that it lies in."""
_BUNDLES_KEPT = 8
_TOO_LONG = "It took too long. Filter or group the tables first."
_TYPES = {"date": "DATE", "text": "VARCHAR", "integer": "BIGINT", "number": "DOUBLE"}
# One thread adds in one order, so a sum is the same every time.
_CONFIG: dict[str, Any] = {
    "threads": 1,
    "memory_limit": f"{MEGABYTES}MB",
    "temp_directory": "",
    "autoload_known_extensions": False,
    "autoinstall_known_extensions": False,
}
_opened: dict[str, "Database"] = {}
_opening = threading.Lock()


def literal(value: Any) -> str:
    return str(duckdb.ConstantExpression(value))


def identifier(name: str) -> str:
    """A quoted SQL name, for the names of files and columns, which hold no quotation mark."""
    return f'"{name}"'


class Database:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self._connection = duckdb.connect(config=_CONFIG)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            for name, table in TABLES.items():
                path.write_bytes(bundle.files[name])
                self._load(name, path, {column: _TYPES[one.type] for column, one in table.columns.items()})
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([("record", "unit"), *self._containment()])
            self._load(CONTAINMENT, path, {"record": "VARCHAR", "unit": "VARCHAR"})
        self._connection.execute("SET enable_external_access = false; SET lock_configuration = true")
        self.values = {
            "places": [unit for (unit,) in self.rows('SELECT unit FROM "units.csv"')],
            "services": sorted(bundle.manifest["families"]),
        }
        self.days = {
            name: self.rows(f"SELECT min(date)::VARCHAR, max(date)::VARCHAR FROM {identifier(name)}")[0]
            for name, table in TABLES.items()
            if "date" in table.columns
        }

    def rows(self, sql: str, seconds: float = SECONDS) -> list[tuple[Any, ...]]:
        if seconds <= 0:
            raise Refused(_TOO_LONG)
        with self._connection.cursor() as cursor:
            timer = threading.Timer(seconds, cursor.interrupt)
            timer.start()
            try:
                return cursor.execute(sql).fetchall()
            except duckdb.InterruptException:
                raise Refused(_TOO_LONG) from None
            except duckdb.OutOfMemoryException:
                raise Refused(f"It needs more than {MEGABYTES} MB. Filter or group the tables first.") from None
            except duckdb.Error as error:
                raise Refused(f"It cannot be worked out. {str(error).splitlines()[0][:200]}") from None
            finally:
                timer.cancel()
                timer.join()

    def _load(self, name: str, path: Path, types: dict[str, str]) -> None:
        options = f"columns = {types}, header = true, auto_detect = false, buffer_size = 4000000"
        self._connection.execute(
            f"CREATE TABLE {identifier(name)} AS FROM read_csv({literal(str(path))}, {options}, escape = '\"')"
        )

    def _containment(self) -> list[tuple[str, str]]:
        import shapely

        points = self.rows('SELECT record, longitude, latitude FROM "points.csv"')
        xs, ys = ([point[at] for point in points] for at in (1, 2))
        pairs = set()
        for feature in self.bundle.features if points else ():
            inside = shapely.intersects_xy(shapely.geometry.shape(feature["geometry"]), xs, ys)
            pairs |= {(points[at][0], feature["properties"]["unit"]) for at in inside.nonzero()[0]}
        return sorted(pairs)


def database_for(digest: str, load: Callable[[], Bundle]) -> Database:
    """`digest` is of all the files, which are loaded only if no attempt has opened them lately."""
    with _opening:
        _opened[digest] = _opened.pop(digest) if digest in _opened else _open(load)
        if len(_opened) > _BUNDLES_KEPT:
            del _opened[next(iter(_opened))]
        return _opened[digest]


def _open(load: Callable[[], Bundle]) -> Database:
    try:
        return Database(load())
    except (duckdb.Error, LookupError, TypeError, ValueError) as error:
        cause = f"{type(error).__name__}: {str(error).splitlines()[0]}"
        raise Refused(f"The case’s files are not a city bundle, with its tables and {BOUNDARIES}. {cause}") from error
