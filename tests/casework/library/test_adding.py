"""`civi cases library`, and the page that does the same as a job."""

from dataclasses import replace

import pytest
from django.core.management import CommandError
from playwright.sync_api import expect

from casework.models import Case
from casework.office.library.building import build_library
from casework.packets.reading import read_packets
from casework.packets.storing import add_packets
from tests.browser import assert_accessible, background_work

TWO = ("cases", "library", "--family", "late-payment", "--variants", 2)


def test_the_cases_can_be_released_at_once_as_not_reviewed_here(civi):
    assert "Added 2 cases" in civi(*TWO, "--study", "Office")
    assert "with 2 cases" in civi("cases", "release", "v1")
    release = Case.objects.first().study.case_releases.get()
    assert not release.items.filter(reviewed_here=True).exists()
    assert all("not expert-reviewed" in case.tags for case in release.cases.all())
    assert "Added 2 cases" in civi(*TWO, "--seed", "another")


def test_building_again_leaves_a_repaired_case_alone(civi, study):
    civi(*TWO)
    repaired = replace(next(build_library(["late-payment"])), title="Repaired")
    add_packets(study=study, packets=[repaired], by=None)
    assert "It already had 2." in civi(*TWO)
    assert Case.objects.count() == 3


def test_a_folder_gets_the_same_packets_and_no_study_changes(civi, tmp_path):
    civi(*TWO, "--output", tmp_path)
    assert "Wrote 2 cases" in civi(*TWO, "--output", tmp_path)
    assert read_packets([tmp_path]) == sorted(build_library(["late-payment"], 2), key=lambda packet: packet.code)
    assert not Case.objects.exists()


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [("--family", "tax", "no family “tax”.*late-payment"), ("--variants", 0, "1 to 200")],
)
def test_bad_options_are_refused(civi, option, value, message):
    with pytest.raises(CommandError, match=message):
        civi("cases", "library", option, value)


def test_the_page_builds_the_same_cases_as_a_job_and_only_once(open_page, study, lead):
    page = open_page(lead)

    def build():
        page.goto(study.url("library:build"))
        for box in page.locator("[name=families]").all():
            box.set_checked(box.get_attribute("value") == "late-payment")
        page.get_by_label("Cases of each family").fill("3")
        page.get_by_role("button", name="Build the cases").click()

    with background_work():
        build()
        expect(page.get_by_text("Finished").first).to_be_visible(timeout=30_000)
    built = {(packet.code, packet.fingerprint) for packet in build_library(["late-payment"], 3)}
    assert set(study.cases.filter(validated_elsewhere=True).values_list("code", "fingerprint")) == built
    build()
    expect(page.get_by_text("already has all of these cases")).to_be_visible()
    assert_accessible(page)
