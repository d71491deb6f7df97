"""A new database is made from the models, and an old one by migrations. They must end up alike."""

import json

import pytest

from tests.programs import Installation, needs_postgres

pytestmark = pytest.mark.integration

DESCRIBE = """
import json, re
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
if {replay}:
    MigrationRecorder(connection).ensure_schema()  # No longer empty.
call_command("migrate", verbosity=0)
look, cursor = connection.introspection, connection.cursor()
def describe(table):
    if connection.vendor == "sqlite":
        # Its definitions, without their order and the generated names of indexes.
        found = cursor.execute("SELECT sql FROM sqlite_master WHERE tbl_name = %s AND sql NOT NULL", [table])
        parts = [part for (sql,) in found.fetchall() for part in re.sub('INDEX "[^"]+"|[()]', ", ", sql).split(", ")]
        return sorted(part.strip() for part in parts)
    columns = [(c.name, c.type_code, c.null_ok, c.default) for c in look.get_table_description(cursor, table)]
    kinds = ("columns", "primary_key", "unique", "foreign_key", "check", "index")
    constraints = [[c[kind] for kind in kinds] for c in look.get_constraints(cursor, table).values()]
    cursor.execute("SELECT tgname FROM pg_trigger WHERE tgrelid = %s::regclass AND NOT tgisinternal", [table])
    return sorted(map(str, columns + constraints + cursor.fetchall()))
schema = {{table: describe(table) for table in look.django_table_names() if not table.startswith("auth_")}}
schema["tables"] = sorted(look.table_names())
schema["migrations"] = sorted(MigrationRecorder(connection).applied_migrations())
print(json.dumps(schema))
"""


@pytest.mark.parametrize("postgres", [False, pytest.param(True, marks=needs_postgres)], ids=["SQLite", "PostgreSQL"])
def test_the_models_and_the_migrations_make_the_same_schema(postgres, request, tmp_path):
    def schema(replay):
        url = request.getfixturevalue("new_postgres_database")() if postgres else ""
        civi = Installation(tmp_path / str(replay), DATABASE_URL=url)
        return json.loads(civi.python(DESCRIBE.format(replay=replay)))

    made = schema(replay=False)
    assert made == schema(replay=True)
    assert "reply_words" in str(made)
