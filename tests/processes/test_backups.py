import sqlite3
from contextlib import closing

import pytest

from tests.programs import Installation, needs_postgres

pytestmark = pytest.mark.integration

DIGEST = """
import hashlib, json
from civi.backups import own_models
for model in own_models():
    rows = model.objects.order_by("pk").values_list()
    plain = [[bytes(v) if isinstance(v, memoryview) else v for v in row] for row in rows]
    text = json.dumps(plain, sort_keys=True, default=str)
    print(model.__name__, len(plain), hashlib.sha256(text.encode()).hexdigest())
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """The demo, backed up while the app serves it and someone holds the write lock."""
    with Installation(tmp_path_factory.mktemp("original")) as civi:
        civi.run("demo")
        civi.python("from civi.blobs import store_blobs; store_blobs([b'', bytes(range(256)) * 3000])")
        civi.serve()
        with closing(sqlite3.connect(civi.folder / "civi.sqlite3", isolation_level=None, timeout=20)) as writer:
            writer.execute("BEGIN IMMEDIATE")
            writer.execute("UPDATE civi_study SET name = 'Never committed'")
            civi.run("backup", "demo.backup")
    civi.backup, civi.digest = civi.folder / "demo.backup", civi.python(DIGEST)
    return civi


def test_a_backup_restores_whole_and_overwrites_only_when_told(original, tmp_path):
    copy = Installation(tmp_path)
    assert copy.run("restore", original.backup) == "Restored 1 study and 0 accounts.\n"
    assert "Add --replace" in copy.attempt("restore", original.backup).stderr
    copy.run("restore", original.backup, "--replace")
    assert copy.python(DIGEST) == original.digest
    with pytest.raises(sqlite3.IntegrityError, match="frozen"):
        copy.query("DELETE FROM evaluation_trace")
    assert original.backup.stat().st_mode & 0o077 == 0


@needs_postgres
def test_a_study_moves_to_postgresql_and_back(original, tmp_path, new_postgres_database):
    team = Installation(tmp_path / "team", DATABASE_URL=new_postgres_database())
    team.run("restore", original.backup)
    assert team.report() == original.report()
    team.run("backup", tmp_path / "team.backup")
    team.run("release", "after-the-move")  # New rows get new ids.
    home = Installation(tmp_path / "home")
    home.run("restore", tmp_path / "team.backup")
    assert home.python(DIGEST) == original.digest


def test_a_bad_backup_is_refused_and_changes_nothing(original, tmp_path):
    (tmp_path / "cut").write_bytes(original.backup.read_bytes()[:200_000])
    (tmp_path / "later").write_bytes(original.backup.read_bytes())
    with closing(sqlite3.connect(tmp_path / "later")) as later, later:
        later.execute("INSERT INTO django_migrations (app, name, applied) VALUES ('civi', '9999_x', '2030-01-01')")
    for name, cause in [("cut", "damaged"), ("later", "later version")]:
        refused = original.attempt("restore", tmp_path / name, "--replace")
        assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
        assert cause in refused.stderr
    assert "already exists" in original.attempt("backup", original.backup).stderr
    assert original.python(DIGEST) == original.digest


def test_triggers_that_an_interrupted_upgrade_lost_are_back_after_any_start(original, tmp_path):
    (tmp_path / "civi.sqlite3").write_bytes(original.backup.read_bytes())
    civi = Installation(tmp_path)
    for start in lambda: civi.run("report"), lambda: civi.python("import civi.wsgi"):
        civi.query("DROP TRIGGER frozen_evaluation_trace_delete")
        start()
        with pytest.raises(sqlite3.IntegrityError, match="evaluation_trace is frozen"):
            civi.query("DELETE FROM evaluation_trace")
