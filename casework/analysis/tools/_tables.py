"""A table as a query, with the origin of each column. A table is never stored, so it costs no memory."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from casework.analysis.cities.bundle import TABLES
from casework.analysis.evidence import ALL, Scope
from casework.analysis.tools._database import Database, identifier
from civi.errors import Refused

_ROLES = {"unit": "places", "family": "services", "date": "day"}
_NAME = re.compile(r"[a-z][a-z0-9_]{0,59}")
_MOST_COLUMNS, _MOST_OPERATIONS, _LONGEST_QUERY = 30, 40, 30_000


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    """number, text or date."""
    key: str
    """What it holds, such as sum(requests), whatever it has been named."""
    fields: frozenset[str]
    scope: Scope
    role: str = ""
    """The part of a scope that its values name: places, services, day or month."""
    size: int = 0
    """Of its formula, with those of its inputs written out. DuckDB does that, so it can double at every step."""

    @property
    def sql(self) -> str:
        return identifier(self.name)

    def as_json(self) -> dict[str, Any]:
        described = {"name": self.name, "key": self.key, "role": self.role}
        return described | {"fields": sorted(self.fields), "scope": self.scope.as_json()}


@dataclass(frozen=True)
class Table:
    sql: str
    columns: tuple[Column, ...]
    keys: tuple[str, ...]
    """The columns that tell its rows apart. Without any it has at most one row."""
    order: tuple[str, ...] = ()
    """Terms of ORDER BY, before the keys."""
    operations: int = 0
    used: frozenset[str] = frozenset()
    """The fields that chose or matched its rows."""
    cuts: tuple[str, ...] = ()
    """Each limit on its rows, in words."""

    def __post_init__(self) -> None:
        if len(self.columns) > _MOST_COLUMNS:
            raise Refused(f"A table can have {_MOST_COLUMNS} columns.")
        if max(len(self.sql), *(column.size for column in self.columns)) > _LONGEST_QUERY:
            raise Refused("Its formulas are too large, with those that they rest on. Start again from a file.")
        if self.operations > _MOST_OPERATIONS:
            raise Refused(f"A table can rest on {_MOST_OPERATIONS} operations. Start again from a file.")
        names = [column.name for column in self.columns]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise Refused(f"There would be two columns named {repeated[0]}. Choose another name.")

    def column(self, name: str) -> Column:
        if found := next((column for column in self.columns if column.name == name), None):
            return found
        raise Refused(f"There is no column {name[:60]!r}. The columns are: {', '.join(c.name for c in self.columns)}.")

    @property
    def sorted_sql(self) -> str:
        terms = ", ".join([*self.order, *map(identifier, self.keys)])
        return f"FROM ({self.sql}) ORDER BY {terms}" if terms else self.sql

    def then(self, sql: str, *, using: Iterable[Column] = (), **changes: Any) -> "Table":
        used = changes.pop("used", self.used).union(*(column.fields for column in using))
        return replace(self, **{"sql": sql, "operations": self.operations + 1, "used": used} | changes)

    def narrowed(self, scope: Scope) -> tuple[Column, ...]:
        return tuple(replace(column, scope=column.scope.within(scope)) for column in self.columns)


def new_name(name: str) -> str:
    """Lower case only, because DuckDB would take two names that differ in case for one."""
    if not _NAME.fullmatch(name):
        raise Refused(f"The name {name[:60]!r} must be lower-case letters, digits and _, and start with a letter.")
    return name


def derived(name: str, type: str, key: str, inputs: Iterable[Column], role: str = "") -> Column:
    columns = list(inputs)
    fields = frozenset[str]().union(*(column.fields for column in columns))
    return Column(new_name(name), type, key, fields, Scope.union(column.scope for column in columns), role)


def file_table(database: Database, path: str) -> Table:
    described = TABLES[path]
    coverage = database.bundle.manifest["coverage"]
    days = database.days.get(path, ()) if path.startswith("weather") else (coverage["start"], coverage["end"])
    scope = Scope(
        places=ALL * ("unit" in described.columns),
        periods=(days,) if "date" in described.columns and all(days) else (),
        services=ALL * ("family" in described.columns),
    )
    columns = tuple(
        Column(name, one.type.replace("integer", "number"), name, frozenset([f"{path}:{name}"]), scope, role)
        for name, one in described.columns.items()
        for role in [_ROLES.get(name, "")]
    )
    return Table(f"FROM {identifier(path)}", columns, described.keys)
