"""What earlier versions stored must open in this one. Never change or remove a file in tests/stored.

Each backup has beside it the rows that it held and the report that its version gave. 0.1 and 0.1.dev are of the demo
study, with made-up participants; 0.1.dev has only each app's first migration. 0.1.corrected is a small made-up study,
run against scripted stand-ins, whose replies, addresses and runs are of the kinds that later rules treat otherwise.
0.2 is the demo beside the marked-up study, as tests/compatibility/store_release.py wrote them.
"""

import json
import lzma

import pytest

from evaluation.files.bundle.corrections import CORRECTIONS
from tests.programs import ROOT, Installation

BACKUPS = sorted((ROOT / "tests" / "stored").glob("0.1*.backup.xz"))
CORRECTED = {name for correction in CORRECTIONS if correction.rule == "pooling" for name in correction.fields}

OPEN_EVERYTHING = """
from django.apps import apps
from django.test import Client
from civi.accounts import create_person
from civi.members import add_member
from civi.models import Role, Study
from civi.navigation import OWN_SECTIONS
from civi.registry import sections
import json
print(json.dumps({model._meta.label: model.objects.count() for model in apps.get_models(include_auto_created=True)}))
study, person = Study.objects.latest("is_demo"), create_person(username="reader", name="Reader", password="")
add_member(study=study, person=person, roles=list(Role))
client = Client(SERVER_NAME="localhost")
client.force_login(person, "django.contrib.auth.backends.ModelBackend")
assert {client.get(study.url(section.route), follow=True).status_code for section in OWN_SECTIONS + sections} == {200}
assert "<mark>Answer</mark>" in client.get(study.url("dashboards:explorer"), {"q": "answer", "in": "replies"}).text
assert "The most misses" in client.get(study.url("dashboards:institutions")).text
"""


def assert_holds(now, then):
    """Later versions may add fields, and correct which runs a figure pools."""
    if isinstance(then, dict):
        for key in then.keys() - CORRECTED:
            assert_holds(now[key], then[key])
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == pytest.approx(then)


@pytest.mark.integration
@pytest.mark.parametrize("backup", BACKUPS, ids=lambda path: path.name)
def test_a_stored_study_opens_whole(backup, tmp_path):
    expected = json.loads(backup.with_name(backup.name.replace(".backup.xz", ".json")).read_text())
    # A backup is a database, so put in place it is also what an upgraded installation finds.
    (tmp_path / "civi.sqlite3").write_bytes(lzma.decompress(backup.read_bytes()))
    civi = Installation(tmp_path)
    if backup.name == "0.1.backup.xz":
        civi.run("demo")  # Loading it again adds nothing.
    assert_holds(civi.report(), expected["report"])
    assert_holds(json.loads(civi.python(OPEN_EVERYTHING)), expected["rows"])


@pytest.mark.integration
def test_a_stored_study_is_resumed_without_asking_anything_and_its_new_bundle_verifies(llm, exa, tmp_path):
    stored = ROOT / "tests" / "stored"
    expected = json.loads((stored / "0.1.corrected.json").read_text())
    (tmp_path / "old.backup").write_bytes(lzma.decompress((stored / "0.1.corrected.backup.xz").read_bytes()))
    keys = {"CIVI_LLM_API_KEY": "llm-test-key", "EXA_API_KEY": "exa-test-key"}
    civi = Installation(tmp_path, CIVI_LLM_BASE_URL=llm.url, EXA_BASE_URL=exa.url, **keys)
    civi.run("restore", "old.backup")
    commands = [command.split() for command in expected["commands"]] + [["export", "bundle", "--output", "b.zip"]]
    civi.python(f"from django.core.management import call_command\nfor words in {commands}: call_command(*words)")

    assert [request.path for request in llm.requests + exa.requests if request.method == "POST"] == []
    assert_holds(civi.report(), expected["report"])
    assert civi.query("SELECT COUNT(*) FROM evaluation_run") == [(expected["rows"]["evaluation.Run"],)]
    assert "(reading, version 2)" in civi.run("verify", "b.zip")


def test_the_studies_that_0_2_stored_open_whole_and_their_bundles_verify(tmp_path):
    stored = ROOT / "tests" / "stored"
    expected = json.loads((stored / "0.2.json").read_text())
    (tmp_path / "old.backup").write_bytes(lzma.decompress((stored / "0.2.backup.xz").read_bytes()))
    civi = Installation(tmp_path)
    civi.run("restore", "old.backup")
    for command, report in expected["reports"].items():
        assert_holds(json.loads(civi.run(*command.split())), report)
    assert_holds(json.loads(civi.python(OPEN_EVERYTHING)), expected["rows"])
    for name in ("0.2.bundle.zip", "0.2.cases.bundle.zip"):
        civi.run("verify", stored / name)
