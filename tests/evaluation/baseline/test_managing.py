"""Which baseline is reported, renaming and removing one, and withdrawals that hold for every copy."""

from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from civi.participants import close_baseline, withdraw
from evaluation.baseline.arranging import create_baseline, remove_baseline, rename_baseline
from evaluation.baseline.models import Baseline, Participant, Response
from evaluation.baseline.results import baseline_to_report
from tests import factories
from tests.forms import form_with
from validation.releases.freezing import freeze_release


@pytest.fixture
def load(civi, study, release, tmp_path):
    """Imports one answer to the first question."""

    def run(person, answer="A", baseline="", *flags):
        path = tmp_path / "answers.csv"
        code = release.questions.earliest("pk").code
        path.write_text(f"participant,id,answer,baseline\n{person},{code},{answer},{baseline}\n")
        return " ".join(civi("import", path, "--study", study.name, *flags).split())

    return run


def test_an_import_does_not_take_the_reported_baselines_place_until_it_is_chosen(release, baseline, sit, load, desk):
    sit("P1", ["CH"] * 6)
    assert "still reports “Pilot”" in load("Ann")
    assert baseline_to_report(release) == baseline
    imported = Baseline.objects.get(imported=True)
    form_with(desk.get(imported.url("settings")), "Report this").send()
    assert baseline_to_report(release) == imported
    form_with(desk.get(baseline.url("settings")), "Report this").send()
    assert baseline_to_report(release) == baseline


def test_a_preview_says_how_the_reported_baseline_would_change(release, load):
    assert "changes from none to “First” (1 person, 1 question, 0.0%)" in load("Ann", "A", "First", "--dry-run")
    load("Ann", "A", "First")
    assert "to “First” (2 people, 1 question, 50.0%)" in load("Bob", "CH", "First", "--dry-run")
    assert "still reports “First”" in load("Cy", "A", "Second")


def test_an_upgraded_study_keeps_the_baseline_that_it_reported(release, sit, load):
    sit("P1", ["CH"] * 6)
    load("Ann")
    import_module("evaluation.baseline.migrations.0002_chosen_baseline").keep_the_reported(
        apps, connection.schema_editor()
    )
    assert baseline_to_report(release).imported


def test_a_renamed_baseline_still_takes_its_file(release, baseline, load, desk):
    load("Ann")
    form = form_with(desk.get(Baseline.objects.get(imported=True).url("settings")), "Save the name")
    assert "already has a baseline named" in form.send(name="Pilot").text
    form.send(name="Panel")
    assert "1 unchanged" in load("Ann")
    assert baseline_to_report(release).name == "Panel"


def test_removal_needs_a_closed_baseline_a_tick_and_a_fresh_page(release, baseline, sit, desk):
    sit("P1", ["CH"] * 6)
    form = form_with(desk.get(baseline.url("settings")), "Remove")
    assert "Tick the box" in form.send().text
    assert "Close it first" in form.send(sure="on").text
    sit("P2", ["A"])
    close_baseline(baseline=baseline, by=None)
    refused = form.send(sure="on")
    assert "number of answers: now 7" in refused.text
    assert "Removed “Pilot”" in form_with(refused, "Remove").send().text
    assert not Baseline.objects.exists() and not Response.objects.exists()


@pytest.mark.parametrize("who", ["original", "copy"])
def test_a_withdrawal_deletes_every_copy_and_no_export_brings_them_back(civi, study, sit, tmp_path, who):
    person, other = sit("P1", ["CH"] * 6), sit("P2", ["A"] * 6)
    civi("export", "human-answers", "--output", path := tmp_path / "export.csv")
    freeze_release(study=study, name="v2", by=None)
    civi("import", path)
    assert Response.objects.count() == 24
    withdraw(participant=person if who == "original" else Participant.objects.get(pseudonym=person.code))
    freeze_release(study=study, name="v3", by=None)
    assert "has withdrawn" in civi("import", path)
    assert list(Response.objects.values_list("participant__code", flat=True)) == [other.code] * 18


def test_a_withdrawal_reaches_a_copy_in_another_study_but_not_from_one(sit):
    person, other = sit("P1", ["CH"]), sit("P2", ["CH"])
    release = factories.make_release(factories.make_study(), per_level=1)
    elsewhere = create_baseline(release=release, name="Copy", size=1, by=None)
    copies = [elsewhere.participants.create(pseudonym=one.code, code=one.code) for one in (person, other)]
    withdraw(participant=person)
    withdraw(participant=copies[1])
    assert list(Participant.objects.filter(withdrawn_at=None)) == [other]


def test_a_file_from_elsewhere_is_matched_by_name_even_after_renaming_and_removal(study, load):
    load("Ann"), load("Bob")
    freeze_release(study=study, name="v2", by=None)
    load("ann"), load("Bob", "B")  # This Bob answered otherwise, so he is somebody else.
    first, second = Baseline.objects.order_by("pk")
    for person in first.participants.all():
        withdraw(participant=person)
    assert Response.objects.get().letters == "B"
    rename_baseline(baseline=first, name="Panel", by=None)
    for baseline in (first, second):
        remove_baseline(baseline=baseline, by=None)
    assert "Ann has withdrawn" in load("Ann") and "Bob has withdrawn" in load("Bob")
    assert not Baseline.objects.exists()


def test_previewing_unsaved_consent_text_shows_it_and_saves_nothing(baseline, desk):
    shown = form_with(desk.get(baseline.url("briefing")), "Save").send(draft="", consent="My draft")
    assert "My draft" in shown.text and "Nothing that you do here is saved" in shown.text
    assert baseline.briefings.count() == 1
