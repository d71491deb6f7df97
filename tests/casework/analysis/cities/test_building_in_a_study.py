"""`civi city build`, and the same from the browser."""

import zipfile
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.utils import timezone
from playwright.sync_api import expect

from casework.analysis.cities import drafts
from casework.analysis.cities.bundle import FILES, Bundle
from casework.analysis.cities.stored import latest_bundles, load_bundle
from casework.models import CityBundle, CityDraft, CityFile
from civi import registry
from civi.jobs.drain import Drain
from civi.models import Blob, Study
from tests import factories
from tests.browser import assert_accessible, background_work
from tests.casework.analysis.cities.files import DAILY, HEADER, ROWS, WARDS, table, values, write


def test_the_command_creates_the_study_and_makes_a_revision_only_of_a_change(civi, tmp_path):
    requests = write(tmp_path, "311.csv", table(*ROWS, header="No,Received,closed,What,Ward,latitude,longitude"))
    command = "city", "build", "Elm", "--requests", requests
    with pytest.raises(CommandError, match=r"311.csv is in no known layout.*--column ROLE=NAME"):
        civi(*command)
    assert not Study.objects.exists() and not Blob.objects.exists()

    command += "--column", "opened=Received", "type=What", "--column", "unit=ward"
    assert "Rows: 3 read, 3 kept, 0 dropped" in civi(*command, "--output", tmp_path / "out")
    assert "revision 1" in civi(*command)
    written = Bundle.from_folder(tmp_path / "out")
    assert values(written) == DAILY and load_bundle(CityBundle.objects.get()).files == written.files

    assert "revision 2" in civi(*command, "--families", write(tmp_path, "families.csv", "type,family\npothole,Roads\n"))
    assert list(latest_bundles(Study.objects.get()).get().manifest["families"]) == ["roads"]


@pytest.mark.django_db(transaction=True)
def test_a_curator_picks_columns_answers_a_question_decides_and_downloads(open_page, study, tmp_path):
    rows = "1,03/04/2025,Pothole,Hills", "2,03/04/2025,Noise,West", "3,04/04/2025,Graffiti,East"
    page = open_page(factories.make_member(study, "curator"))
    with background_work():
        page.goto(study.url("cities:list"))
        page.get_by_label("City", exact=True).fill("Elm")
        page.get_by_label("311 records").set_input_files(
            write(tmp_path, "311.csv", table(*rows, header="No,When,What,Area"))
        )
        page.get_by_label("Boundaries").set_input_files(write(tmp_path, "wards.geojson", WARDS))
        page.get_by_role("button", name="Read the files").click()
        expect(page.get_by_role("cell", name="Hills")).to_be_visible(timeout=15_000)
        assert_accessible(page)
        for label, header in {"When it was opened": "When", "Its type": "What", "Its unit": "Area"}.items():
            page.get_by_label(label).select_option(header)
        page.get_by_role("button", name="Read the files").click()
        page.get_by_text("could have the month first or the day first").wait_for()
        page.get_by_label("Dates such as").select_option("dmy")
        page.get_by_role("button", name="Read the files").click()
        page.get_by_label("Hills").select_option("East")
        expect(page.get_by_label("Pothole")).to_have_value("streets")
        page.get_by_label("Noise").fill("Noise")
        page.get_by_label("Graffiti").fill("")
        page.get_by_role("button", name="Build the bundle").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the 16 files").click()
    expect(page.get_by_role("row", name="Its type has no family")).to_contain_text("1")
    with zipfile.ZipFile(download.value.path()) as archive:
        bundle = Bundle({path: archive.read(path) for path in FILES})
    assert values(bundle) == [("2025-04-03", "East", "streets", 1), ("2025-04-03", "West", "noise", 1)]
    assert set(Blob.objects.values_list("pk")) == set(CityFile.objects.values_list("blob"))


@pytest.mark.django_db(transaction=True)
@pytest.mark.one_database
def test_a_bad_file_can_be_replaced_and_a_stale_page_overwrites_nothing(study, lead, monkeypatch):
    monkeypatch.setattr("casework.analysis.cities.views.drain_if_no_worker", lambda job: None)
    client = factories.client_for(lead)

    def upload(name, content):
        return SimpleUploadedFile(name, content.encode())

    files = {"requests": upload("311.csv", table(*ROWS)), "boundaries": upload("wards.geojson", "{")}
    path = client.post(study.url("cities:list"), {"name": "Elm", **files}).url
    assert "Waiting for a worker" in client.get(path).text
    Drain().run()
    assert "wards.geojson, line 1: this is not valid JSON" in client.get(path).text
    client.post(f"{path}?step=files", {"boundaries": upload("wards.geojson", WARDS)})
    Drain().run()

    page = client.get(path)
    stale = {"page_state": str(page.context["state"]).split('value="')[1][:-2].replace("&quot;", '"'), "save": ""}
    pothole = page.context["form"].types[0]["field"].name
    assert client.post(f"{path}?step=families", stale | {pothole: "roads"}).status_code == 302
    assert "This changed while" in client.post(f"{path}?step=families", stale | {pothole: "holes"}).text
    assert CityDraft.objects.get().choices["families"]["Pothole"] == "roads"

    client.post(f"{path}discard/")
    assert not CityDraft.objects.exists() and not Blob.objects.exists() and not CityBundle.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_forgotten_uploads_and_their_preview_are_deleted_and_the_choices_kept(study, lead):
    content = table(f"{ROWS[0]},1 Elm Street", f"{ROWS[2]},2 Elm Street", header=f"{HEADER},address").encode()
    draft = drafts.start_draft(
        study=study, name="Elm", uploads={"requests": [SimpleUploadedFile("311.csv", content)]}, by=lead
    )
    Drain().run()
    drafts.save_choices(draft=draft, choices={"families": {"Pothole": "roads"}})
    assert drafts.delete_old_uploads in registry.on_tick
    for days, is_kept in ((29, True), (31, False), (32, False)):
        study.jobs.update(created_at=timezone.now() - timedelta(days))
        drafts.delete_old_uploads()
        draft.refresh_from_db()
        assert Blob.objects.exists() == ("Elm Street" in str(draft.findings)) == is_kept
    assert study.events.filter(action="city.expired").count() == 1

    client, path = factories.client_for(lead), study.url("cities:draft", draft.pk)
    assert "upload the files again" in client.get(path).text
    client.post(f"{path}?step=files", {"requests": SimpleUploadedFile("311.csv", content)})
    Drain().run()
    assert 'value="roads"' in client.get(path).text
