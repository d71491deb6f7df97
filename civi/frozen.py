"""Rows that never change, held by database triggers so that no code path can get round them.

A model declares `frozen = Frozen(...)`. These triggers, and those of `civi.cross_table`, are dropped before migrations
and made again after them, because SQLite loses a table's triggers whenever a migration rebuilds it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import connections, transaction
from django.db.models import Model
from django.utils.module_loading import module_has_submodule

from civi.cross_table import CrossTableConstraint
from civi.triggers import Trigger, are_installed, replace_all

_ALWAYS = "1 = 1"
_Columns = Mapping[type[Model], set[str | None]]


@dataclass(frozen=True)
class Frozen:
    except_for: tuple[str, ...] = ()
    """Fields that may still change."""
    when: str = _ALWAYS
    """An SQL condition on `OLD` that both databases understand."""
    deletable: bool = False
    deletable_when: str = ""
    """A condition like `when`, for a table of which only some rows may be deleted."""

    def always_holds(self, field: str) -> bool:
        return self.when == _ALWAYS and field not in self.except_for


def cross_table_constraints() -> Iterator[CrossTableConstraint]:
    for name in ("civi", *settings.STAGE_APPS):
        if module_has_submodule(import_module(name), "constraints"):
            yield from import_module(f"{name}.constraints").CONSTRAINTS


def drop_triggers(using: str = "default", **_: Any) -> None:
    with transaction.atomic(using):
        replace_all(connections[using], [])


def create_triggers(using: str = "default", **_: Any) -> None:
    """Replaces all of them, or none if it is interrupted."""
    with transaction.atomic(using):
        replace_all(connections[using], list(_triggers(_present_columns(using))))


def ensure_triggers(using: str = "default") -> None:
    """Makes the triggers again if one is missing or out of date. Otherwise it costs one query and writes nothing."""
    if not are_installed(connections[using], list(_triggers(_declared_columns()))):
        create_triggers(using)


def _declared_columns() -> _Columns:
    models = apps.get_models(include_auto_created=True)
    return {model: {field.column for field in model._meta.fields} for model in models}


def _present_columns(using: str) -> _Columns:
    """A database that is migrated only part of the way lacks the later tables and columns."""
    tables, present = connections[using].introspection.table_names(), {}
    with connections[using].cursor() as cursor:
        for model, columns in _declared_columns().items():
            if model._meta.db_table in tables:
                cursor.execute(f'SELECT * FROM "{model._meta.db_table}" LIMIT 0')
                present[model] = columns & {column[0] for column in cursor.description}
    return present


def _triggers(present: _Columns) -> Iterator[Trigger]:
    for model, columns in present.items():
        if isinstance(rule := getattr(model, "frozen", None), Frozen):
            table = model._meta.db_table
            fields = [f for f in model._meta.fields if f.name not in rule.except_for and f.column in columns]
            events = {"update": "UPDATE OF " + ", ".join(f'"{field.column}"' for field in fields)}
            for name, event in (events if rule.deletable else events | {"delete": "DELETE"}).items():
                spared = name == "delete" and rule.deletable_when
                when = f"({rule.when}) AND NOT ({spared})" if spared else rule.when
                yield Trigger(f"{table}_{name}", f"BEFORE {event}", table, when, f"{table} is frozen")
    if present == _declared_columns():
        for constraint in cross_table_constraints():
            yield from constraint.triggers()
