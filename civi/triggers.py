"""Database triggers that refuse a write, in the SQL of SQLite and of PostgreSQL."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from django.db.backends.base.base import BaseDatabaseWrapper

_PREFIX = "frozen_"
_OURS = "LIKE 'frozen!_%' ESCAPE '!'"


class Trigger(NamedTuple):
    """Raises an `IntegrityError` with its message when its condition holds."""

    name: str
    event: str
    """Such as `BEFORE DELETE`."""
    table: str
    condition: str
    """SQL on `OLD` and `NEW` that both databases understand."""
    message: str
    once_per: str = ""
    """For `AFTER INSERT`: the one column of `NEW` in the condition. PostgreSQL then tests each value once."""
    shortcut: str = ""
    """A cheap condition that the other implies, for SQLite, which must test every row."""


def are_installed(connection: BaseDatabaseWrapper, triggers: Sequence[Trigger]) -> bool:
    """Whether exactly these are in force. It takes one query."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT proname FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid "
                f"WHERE tgenabled = 'O' AND proname {_OURS} AND pg_function_is_visible(tgfoid)"
            )
            return {name for (name,) in cursor.fetchall()} == set(map(_function_name, triggers))
        cursor.execute(f"SELECT sql FROM sqlite_master WHERE type = 'trigger' AND name {_OURS}")
        return {sql for (sql,) in cursor.fetchall()} == set(map(_for_sqlite, triggers))


def replace_all(connection: BaseDatabaseWrapper, triggers: Sequence[Trigger]) -> None:
    """Drop the triggers and make these. Call it in a transaction."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # Machines that start together take turns.
            cursor.execute(f"SELECT pg_advisory_xact_lock(hashtext('{_PREFIX}'))")
            cursor.execute(f"SELECT proname FROM pg_proc WHERE proname {_OURS} AND pg_function_is_visible(oid)")
            # CIVI 0.1 had one function for all its triggers.
            names = ["refuse_frozen_change", *(name for (name,) in cursor.fetchall())]
            cursor.execute(f"DROP FUNCTION IF EXISTS {', '.join(names)} CASCADE")
            if triggers:
                cursor.execute(";".join(map(_for_postgresql, triggers)))
            return
        cursor.execute(f"SELECT name FROM sqlite_master WHERE type = 'trigger' AND name {_OURS}")
        for (name,) in cursor.fetchall():
            cursor.execute(f'DROP TRIGGER "{name}"')
        for trigger in triggers:
            cursor.execute(_for_sqlite(trigger))


def _for_sqlite(trigger: Trigger) -> str:
    return (
        f'CREATE TRIGGER "{_PREFIX}{trigger.name}" {trigger.event} ON "{trigger.table}" FOR EACH ROW '
        f"WHEN ({trigger.shortcut or 1}) AND ({trigger.condition}) "
        f"BEGIN SELECT RAISE(ABORT, '{trigger.message}'); END"
    )


def _function_name(trigger: Trigger) -> str:
    """It changes with the trigger's definition, which PostgreSQL does not keep as it was written."""
    return _PREFIX + hashlib.sha256(repr(trigger).encode()).hexdigest()[:24]


def _for_postgresql(trigger: Trigger) -> str:
    function, condition, each = _function_name(trigger), trigger.condition, "FOR EACH ROW"
    if column := trigger.once_per:
        values = f'(SELECT DISTINCT "{column}" FROM added) AS each_value'
        condition = f"EXISTS (SELECT 1 FROM {values} WHERE {condition.replace('NEW.', 'each_value.')})"
        each = "REFERENCING NEW TABLE AS added FOR EACH STATEMENT"
    return (
        f"CREATE FUNCTION {function}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF {condition} THEN "
        f"RAISE integrity_constraint_violation USING MESSAGE = '{trigger.message}'; END IF; "
        f"RETURN {'OLD' if 'DELETE' in trigger.event else 'NEW'}; END $$; "
        f'CREATE TRIGGER "{function}" {trigger.event} ON "{trigger.table}" {each} EXECUTE FUNCTION {function}()'
    )
