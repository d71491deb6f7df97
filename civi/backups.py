"""Backups. A backup is a SQLite database whichever database it came from, so migrations keep old ones readable."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import BinaryField, Max, Model
from django.db.models.functions import Length
from django.db.utils import ConnectionHandler

from civi import frozen
from civi._backup_damage import add_checksum, damage_in
from civi._schema import create_schema_if_empty
from civi.database import long_transaction, read_snapshot
from civi.errors import Refused
from civi.models import Job, Person, Study, Task

BACKUP = "backup"
BATCH = 500
SESSIONS_TABLE = "django_session"
_BATCH_BYTES = 4 * 1024**2


def back_up(path: Path) -> None:
    """A consistent copy, taken without holding anyone up. It appears under its name only once it is whole."""
    if path.exists():
        raise Refused(f"{path} already exists. Choose another name, so that no backup is lost.")
    if not path.parent.is_dir():
        raise Refused(f"There is no folder {path.parent}.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".civi-") as folder:
        partial = Path(folder) / "backup.sqlite3"
        if connection.vendor == "sqlite":
            connection.cursor().execute("VACUUM INTO %s", [str(partial)])
        else:
            with _opened(partial), read_snapshot(), transaction.atomic(BACKUP):
                _copy_rows("default", BACKUP)
        with closing(sqlite3.connect(partial)) as copy, copy:
            copy.execute("PRAGMA secure_delete = ON")
            copy.execute(f"DELETE FROM {SESSIONS_TABLE}")  # A backup must not sign its holder in to the live site.
        add_checksum(partial)
        partial.chmod(0o600)
        partial.rename(path)


def restore(path: Path, *, replace: bool) -> None:
    """All or nothing. Jobs come back paused, so that a copy never starts spending by itself."""
    _check_is_backup(path)
    if not replace and (Study.objects.exists() or Person.objects.exists()):
        raise Refused("This installation already holds studies or accounts. Add --replace to overwrite them.")
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR) as folder:
        upgraded = Path(shutil.copyfile(path, Path(folder) / "backup.sqlite3"))
        with _opened(upgraded), long_transaction():
            frozen.drop_triggers()
            tables = [SESSIONS_TABLE, *(model._meta.db_table for model in own_models())]
            connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables))
            _copy_rows(BACKUP, "default")
            connection.check_constraints()
            for statement in connection.ops.sequence_reset_sql(no_style(), own_models()):
                connection.cursor().execute(statement)
            frozen.create_triggers()
            Task.objects.exclude(lease="").update(lease="")
            Job.objects.filter(state=Job.State.RUNNING).update(
                state=Job.State.PAUSED, message="Restored from a backup.", held_until=None
            )


def own_models() -> list[type[Model]]:
    own = {"civi", *settings.STAGE_APPS}
    return [model for model in apps.get_models(include_auto_created=True) if model._meta.app_config.name in own]


def _check_is_backup(path: Path) -> None:
    if not path.is_file():
        raise Refused(f"There is no file {path}.")
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as backup:
            if damage := damage_in(path, backup):
                raise Refused(f"{path.name} is damaged: {damage}. Copy it again, or restore another backup.")
            applied = set(backup.execute("SELECT app, name FROM django_migrations"))
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        raise Refused(f"{path.name} is not a CIVI backup, or it is damaged ({error}).") from error
    if ("civi", "0001_initial") not in applied:
        raise Refused(f"{path.name} is not a CIVI backup, or it is damaged.")
    own_labels = {model._meta.app_label for model in own_models()}
    known = MigrationExecutor(connection).loader.disk_migrations
    if any(app in own_labels and (app, name) not in known for app, name in applied):
        raise Refused(f"{path.name} was made by a later version of CIVI. Upgrade first.")


@contextmanager
def _opened(path: Path) -> Iterator[None]:
    """The SQLite file as the database `BACKUP`, migrated to today's schema."""
    options = {"ENGINE": "django.db.backends.sqlite3", "NAME": path}
    connections[BACKUP] = ConnectionHandler({"default": {}, BACKUP: options}).create_connection(BACKUP)
    try:
        create_schema_if_empty(connections[BACKUP])
        frozen.drop_triggers(BACKUP)
        executor = MigrationExecutor(connections[BACKUP])
        executor.migrate(executor.loader.graph.leaf_nodes())
        yield
    finally:
        connections[BACKUP].close()
        del connections[BACKUP]


def _copy_rows(source: str, target: str) -> None:
    """In any order: both databases check foreign keys at the end of the transaction."""
    for model in own_models():
        names = [field.attname for field in model._meta.concrete_fields]
        size = _batch_size(model, source)
        rows = model._base_manager.using(source).values(*names).iterator(size)
        while batch := [model(**row) for row in islice(rows, size)]:
            model._base_manager.using(target).bulk_create(batch)


def _batch_size(model: type[Model], source: str) -> int:
    """Fewer rows at a time where they hold files, so that memory stays flat."""
    binary = [field.name for field in model._meta.concrete_fields if isinstance(field, BinaryField)]
    longest = model._base_manager.using(source).aggregate(**{f"{name}_bytes": Max(Length(name)) for name in binary})
    return min(BATCH, _BATCH_BYTES // (sum(filter(None, longest.values())) + 1) + 1)
