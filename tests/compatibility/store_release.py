"""Writes this version's files in tests/stored. Give this file to pytest, once for each release."""

import json
import lzma
import subprocess
import sys

import pytest

from civi import __version__, backups
from civi.accounts import create_token
from civi.models import Study
from civi.recruitment import admit
from evaluation.baseline.models import Baseline
from tests.programs import ROOT
from tests.whole_app import marked_up_study
from validation.judging.planting import plant_faults


@pytest.mark.django_db(transaction=True)
def test_store_this_version(civi, llm, exa, tmp_path):
    def stored(ending):
        return ROOT / "tests" / "stored" / f"{__version__.rpartition('.')[0]}.{ending}"

    assert not stored("json").exists(), "A stored version never changes"
    world = marked_up_study.build(civi, llm, exa)
    marked, lead = world.study, world.members["lead"]
    create_token(person=lead.person, name="Notebook")
    baseline = Baseline.objects.get(pk=world.values["baseline_id"])
    admit(baseline=baseline, platform_id="made-up-id", version=baseline.briefings.latest().version)
    civi("publish", "credits", "--study", marked.slug, "--author", "A made-up team", "--licence", "cc-by-4.0")
    civi("demo")
    civi("publish", "hold-back", "questions", "--study", "demo-study", "--percent", "20")
    plant_faults(study=Study.objects.get(slug="demo-study"), percent=20, by=None)
    for command, ending in [("export", "bundle.zip"), ("cases export", "cases.bundle.zip")]:
        civi(*command.split(), "bundle", "--study", "demo-study", "--output", stored(ending))
    commands = [
        f"{report} --format json --study {study}"
        for report in ("report", "cases report")
        for study in ("demo-study", marked.slug)
    ]
    expected = {
        "rows": {model._meta.label: model.objects.count() for model in backups.own_models()},
        "reports": {command: json.loads(civi(*command.split())) for command in commands},
    }
    backups.back_up(tmp_path / "backup")
    stored("backup.xz").write_bytes(lzma.compress((tmp_path / "backup").read_bytes()))
    stored("json").write_text(json.dumps(expected, indent=1))
    listing = [sys.executable, "-m", "tests.compatibility.interface"]
    stored("interface.json").write_bytes(subprocess.run(listing, cwd=ROOT, check=True, capture_output=True).stdout)
