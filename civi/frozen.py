"""Rows that never change, held by database triggers so that no code path can get round them.

A model declares `frozen = Frozen(...)`. The triggers are dropped before migrations and made again after them, because
SQLite loses a table's triggers whenever a migration rebuilds it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.db import connections
from django.db.models import Model


@dataclass(frozen=True)
class Frozen:
    except_for: tuple[str, ...] = ()
    """Fields that may still change."""
    when: str = "1 = 1"
    """An SQL condition on `OLD` that both databases understand."""
    deletable: bool = False


def _frozen_models() -> Iterator[tuple[type[Model], Frozen]]:
    for model in apps.get_models():
        if isinstance(rule := getattr(model, "frozen", None), Frozen):
            yield model, rule


def drop_triggers(using: str = "default", **_: Any) -> None:
    connection = connections[using]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("DROP FUNCTION IF EXISTS refuse_frozen_change CASCADE")
            return
        cursor.execute("SELECT name FROM sqlite_master WHERE type = 'trigger' AND name LIKE 'frozen%'")
        for (name,) in cursor.fetchall():
            cursor.execute(f'DROP TRIGGER "{name}"')


def create_triggers(using: str = "default", **_: Any) -> None:
    drop_triggers(using)
    connection = connections[using]
    tables = connection.introspection.table_names()
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "CREATE FUNCTION refuse_frozen_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
                "RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' is frozen'; END $$"
            )
        for model, rule in _frozen_models():
            table = model._meta.db_table
            if table not in tables:
                continue
            # A database migrated only part of the way lacks the later columns.
            cursor.execute(f'SELECT * FROM "{table}" LIMIT 0')
            present = {column[0] for column in cursor.description}
            columns = [
                f'"{field.column}"'
                for field in model._meta.fields
                if field.name not in rule.except_for and field.column in present
            ]
            events = {"update": f"UPDATE OF {', '.join(columns)}"} | ({} if rule.deletable else {"delete": "DELETE"})
            action = (
                "EXECUTE FUNCTION refuse_frozen_change()"
                if connection.vendor == "postgresql"
                else f"BEGIN SELECT RAISE(ABORT, '{table} is frozen'); END"
            )
            for name, event in events.items():
                cursor.execute(
                    f'CREATE TRIGGER "frozen_{table}_{name}" BEFORE {event} ON "{table}" '
                    f"FOR EACH ROW WHEN ({rule.when}) {action}"
                )
