"""A private DuckDB database with bounded memory, which spills to a temporary folder."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from glob import escape
from os import cpu_count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from civi.errors import Refused

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_MEMORY = "560MB"
_MOST_THREADS = 4  # Each holds buffers of the file that it reads.


def literal(value: str) -> str:
    """Text as an SQL constant. With bound parameters, DuckDB would take the time to import pandas."""
    return "'" + value.replace("\x00", "").replace("'", "''") + "'"


def path_literal(path: Path) -> str:
    """DuckDB reads a path as a pattern."""
    return literal(escape(str(path.resolve())))


@dataclass(frozen=True)
class Database:
    connection: "DuckDBPyConnection"
    folder: Path

    def rows(self, query: str) -> list[Any]:
        return self.connection.execute(query).fetchall()

    def run(self, query: str, report: Callable[[float], None]) -> None:
        """Run a long query, and report the share that is done. If `report` raises, the query is stopped."""
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(self.connection.execute, query)
            try:
                while wait([running], 0.25).not_done:
                    report(max(0, self.connection.query_progress() / 100))
            except BaseException:
                self.connection.interrupt()
                raise
            running.result()

    def store(self, table: str, columns: Mapping[str, str], rows: Iterable[Sequence[Any]]) -> None:
        path = self.folder / f"{table}.json"
        path.write_text(json.dumps([dict(zip(columns, row, strict=True)) for row in rows]))
        source = f"read_json({path_literal(path)}, format='array', columns={dict(columns)}, hive_partitioning=false)"
        self.rows(f"CREATE OR REPLACE TABLE {table} AS FROM {source}")


@contextmanager
def open_database() -> Iterator[Database]:
    import duckdb

    with TemporaryDirectory(prefix="civi-city-") as folder:
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": _MEMORY,
            "threads": min(_MOST_THREADS, cpu_count() or 1),
            "temp_directory": str(Path(folder, "spilled")),
        }
        with duckdb.connect(config=settings) as connection:
            connection.execute("SET TimeZone='UTC'; SET enable_progress_bar=true; SET enable_progress_bar_print=false")
            try:
                yield Database(connection, Path(folder))
            except (duckdb.OutOfMemoryException, duckdb.IOException) as error:
                cause = str(error).splitlines()[0]
                raise Refused(f"The rows could not be summed. Is the temporary folder’s disk full? {cause}") from error
