"""Reading that outlasts PostgreSQL's time-out for idle transactions."""

import pytest

from tests import made_up_files as made
from tests.programs import Installation, needs_postgres

pytestmark = pytest.mark.integration

SLOWLY = """
import time
from pathlib import Path
from unittest import mock

import pytest
from django.db import Error, connection, transaction

from civi import backups
from civi.files.exporters import Export, exporter_for
from civi.models import Study

assert connection.cursor().execute("SHOW idle_in_transaction_session_timeout").fetchone() == ("20s",)
connection.cursor().execute("SET idle_in_transaction_session_timeout = '400ms'")

with Path("slow.csv").open("wb") as file:
    for piece in Export(exporter_for("questions"), Study.objects.get(), None, None, "csv").pieces():
        file.write(piece)
        time.sleep(0.6)

def copy_late(*aliases, copy=backups._copy_rows, sleep=time.sleep):
    sleep(0.6)
    copy(*aliases)

with mock.patch.object(backups, "_copy_rows", copy_late):
    backups.back_up(Path("slow.backup"))

with pytest.raises(Error, match="idle-in-transaction|closed"), transaction.atomic():
    Study.objects.count()
    time.sleep(0.6)
    Study.objects.count()
"""


@needs_postgres
def test_a_slow_export_and_backup_finish_where_another_transaction_is_ended(new_postgres_database, tmp_path):
    civi = Installation(tmp_path, DATABASE_URL=new_postgres_database())
    civi.run("import", made.jsonl(tmp_path / "questions.jsonl", question := made.question()))
    civi.python(SLOWLY)
    assert question["question"] in (tmp_path / "slow.csv").read_text(encoding="utf-8")
    (tmp_path / "slow.backup").rename(tmp_path / "civi.sqlite3")
    assert Installation(tmp_path).query("SELECT stem FROM validation_question") == [(question["question"],)]
