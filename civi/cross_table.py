"""Constraints that span tables, which SQL's own cannot express. Triggers hold them on both databases.

An app lists its own as `CONSTRAINTS` in its module `constraints`. A breach raises an `IntegrityError` whose message is
the constraint's name. Paths follow foreign keys as in a query, `run__release`, and a row with a null on a path passes.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Model

from civi.triggers import Trigger


class _Membership(NamedTuple):
    """The table and columns that say what a many-to-many field, or a reverse foreign key, holds."""

    table: str
    owner: str
    item: str


def _membership(model: type[Model], name: str) -> _Membership:
    field: Any = model._meta.get_field(name)
    if field.many_to_many:
        return _Membership(field.m2m_db_table(), field.m2m_column_name(), field.m2m_reverse_name())
    return _Membership(field.related_model._meta.db_table, field.field.column, field.related_model._meta.pk.column)


def _fields(model: Any, path: str) -> list[Any]:
    fields = []
    for name in path.split("__"):
        fields.append(model._meta.get_field(name))
        model = fields[-1].related_model
    return fields


def _value(row: str, fields: list[Any]) -> str:
    """SQL for the value that `row` reaches through these fields."""
    sql = f'{row}."{fields[0].column}"'
    for field in fields[1:]:
        meta = field.model._meta
        sql = f'(SELECT "{field.column}" FROM "{meta.db_table}" WHERE "{meta.pk.column}" = {sql})'
    return sql


@dataclass(frozen=True)
class CrossTableConstraint(ABC):
    name: str
    model: type[Model]

    @abstractmethod
    def triggers(self) -> Iterator[Trigger]: ...


@dataclass(frozen=True)
class FixedList(CrossTableConstraint):
    """A list that is filled once, to the length in its owner's frozen field `size`, and then never changes.

    `items` is a many-to-many field or a reverse foreign key. Its table needs an integer id and an index on the owner.
    """

    items: str
    size: str = "size"

    def triggers(self) -> Iterator[Trigger]:
        table, owner, item = _membership(self.model, self.items)
        owners = f'FROM "{self.model._meta.db_table}" WHERE "{self.model._meta.pk.column}"'
        rows, size = (
            f'FROM "{table}" WHERE "{owner}" = NEW."{owner}"',
            f'(SELECT "{self.size}" {owners} = NEW."{owner}")',
        )
        too_long = f"(SELECT COUNT(*) {rows}) > {size}"
        # Counting at every row would make filling a list quadratic. It cannot be longer than its range of ids.
        wide = f"(SELECT MAX(id) {rows}) - (SELECT MIN(id) {rows}) >= {size}"
        yield Trigger(f"{self.name}_insert", "AFTER INSERT", table, too_long, self.name, owner, wide)
        yield Trigger(f"{self.name}_update", f'AFTER UPDATE OF "{owner}", "{item}"', table, "1 = 1", self.name)
        owned = f'EXISTS (SELECT 1 {owners} = OLD."{owner}")'
        yield Trigger(f"{self.name}_delete", "AFTER DELETE", table, owned, self.name)


class _RowConstraint(CrossTableConstraint):
    """A condition on each row of the model. It is tested again when a foreign key on one of its paths changes."""

    @abstractmethod
    def _paths(self) -> list[list[Any]]: ...

    @abstractmethod
    def _breach(self, row: str) -> str: ...

    def triggers(self) -> Iterator[Trigger]:
        table = self.model._meta.db_table
        yield Trigger(f"{self.name}_insert", "AFTER INSERT", table, self._breach("NEW"), self.name)
        steps = dict.fromkeys(tuple(path[: end + 1]) for path in self._paths() for end in range(len(path)))
        for number, (*before, field) in enumerate(steps):
            frozen = getattr(field.model, "frozen", None)
            if field.primary_key or (frozen and frozen.always_holds(field.name)):
                continue
            column, meta, breach = f'"{field.column}"', field.model._meta, self._breach("NEW")
            if before:
                reaches = f'{_value("other", before)} = NEW."{meta.pk.column}"'
                breach = f'EXISTS (SELECT 1 FROM "{table}" AS other WHERE {reaches} AND {self._breach("other")})'
            changed = f"(OLD.{column} IS NULL OR OLD.{column} <> NEW.{column})"
            condition = f"(CASE WHEN {changed} THEN {breach} END)"
            yield Trigger(f"{self.name}_{number}", f"AFTER UPDATE OF {column}", meta.db_table, condition, self.name)


@dataclass(frozen=True)
class Same(_RowConstraint):
    """Two paths lead to the same row: `Same(name, Run, "subset__release", "release")`."""

    first: str
    second: str

    def _paths(self) -> list[list[Any]]:
        return [_fields(self.model, self.first), _fields(self.model, self.second)]

    def _breach(self, row: str) -> str:
        return " <> ".join(_value(row, path) for path in self._paths())


@dataclass(frozen=True)
class Within(_RowConstraint):
    """A row refers to an item of a `FixedList`: `Within(name, Answer, "question", "run__release__questions")`."""

    item: str
    items: str

    def _paths(self) -> list[list[Any]]:
        return [_fields(self.model, self.item), _fields(self.model, self.items)[:-1]]

    def _breach(self, row: str) -> str:
        listed = _membership(self._paths()[1][-1].related_model, self.items.rpartition("__")[2])
        item, owner = (_value(row, path) for path in self._paths())
        found = f'SELECT 1 FROM "{listed.table}" WHERE "{listed.owner}" = {owner} AND "{listed.item}" = {item}'
        return f"{item} IS NOT NULL AND {owner} IS NOT NULL AND NOT EXISTS ({found})"
