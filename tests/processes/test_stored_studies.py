"""What earlier versions stored must open in this one. Never change or remove a file in tests/stored.

Each backup is of the demo study, and has beside it the rows that it held and the report that its version gave. The
participants in 0.1 are made up too. 0.1.dev has only each app's first migration.
"""

import json
import lzma

import pytest

from tests.programs import ROOT, Installation

BACKUPS = sorted((ROOT / "tests" / "stored").glob("*.backup.xz"))

OPEN_EVERYTHING = """
from django.apps import apps
from django.test import Client
from civi.accounts import create_person
from civi.members import add_member
from civi.models import Role, Study
from civi.navigation import OWN_SECTIONS
from civi.registry import sections
import json
print(json.dumps({model._meta.label: model.objects.count() for model in apps.get_models()}))
study, person = Study.objects.get(), create_person(username="reader", name="Reader", password="")
add_member(study=study, person=person, roles=list(Role))
client = Client(SERVER_NAME="localhost")
client.force_login(person, "django.contrib.auth.backends.ModelBackend")
assert {client.get(study.url(section.route), follow=True).status_code for section in OWN_SECTIONS + sections} == {200}
assert "<mark>Answer</mark>" in client.get(study.url("dashboards:explorer"), {"q": "answer", "in": "replies"}).text
assert "The most misses" in client.get(study.url("dashboards:institutions")).text
"""


def assert_holds(now, then):
    """Later versions may add fields."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == pytest.approx(then)


@pytest.mark.parametrize("backup", BACKUPS, ids=lambda path: path.name)
def test_a_stored_study_opens_whole(backup, tmp_path):
    expected = json.loads(backup.with_name(backup.name.replace(".backup.xz", ".json")).read_text())
    # A backup is a database, so put in place it is also what an upgraded installation finds.
    (tmp_path / "civi.sqlite3").write_bytes(lzma.decompress(backup.read_bytes()))
    civi = Installation(tmp_path)
    assert_holds(civi.report(), expected["report"])
    assert_holds(json.loads(civi.python(OPEN_EVERYTHING)), expected["rows"])
