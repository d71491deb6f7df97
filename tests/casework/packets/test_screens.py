import io
import zipfile

import pytest
from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from civi.studies import create_study
from tests.browser import background_work
from tests.casework.factories import CHECKS, FILES, add_case, make_packet, release_cases
from tests.casework.packets.saved import by_hand, zip_of
from tests.factories import client_for, make_member, make_study
from tests.forms import form_with

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    return create_study(name="Offices", benchmarks=["office"])


@pytest.fixture
def client(study):
    return client_for(make_member(study, "lead"))


def upload(client, study, tmp_path, files, **options):
    file = SimpleUploadedFile("case-1.zip", zip_of(tmp_path / "a.zip", files).read_bytes())
    return form_with(client.get(study.url("files:home")), "Preview").send(uploads=file, **options)


def navigation(client, study):
    return {link.text for link in BeautifulSoup(client.get(study.url("home")).text, "lxml").select(".side nav a")}


def test_a_preview_says_what_will_change_and_stores_nothing(client, study, tmp_path):
    add_case(study)
    preview = upload(client, study, tmp_path, by_hand({"records/credit.txt": b"None"}, checks=CHECKS[:1]))
    assert "case-1, revision 2 (revised: changed records/credit.txt, changed the key)" in preview.text
    assert study.cases.count() == 1
    add_case(study, title="Somebody else’s")
    again = form_with(preview, "Import").send()
    assert "changed after your preview" in again.text and study.cases.count() == 2
    form_with(again, "Import").send()
    assert study.cases.get(revision=3).key.digest == make_packet(checks=CHECKS[:1]).key_digest


def test_a_preview_shows_the_checks_on_the_checks_without_quoting_the_key(client, study, tmp_path):
    assert "The checks on the checks hold for 1 case." in upload(client, study, tmp_path, by_hand()).text
    preview = upload(client, study, tmp_path, by_hand(checks=CHECKS[:1])).text
    assert "These do not hold: “Changing any one answer fails a check”." in preview
    assert "/amount" not in preview


def test_a_refused_upload_names_the_file(client, study, tmp_path):
    refused = upload(client, study, tmp_path, by_hand({"case.json": b"{"}))
    assert "case-1.zip/case.json" in refused.text and "Has problems" in refused.text


@pytest.mark.parametrize(
    ("role", "said"), [("researcher", "only a lead"), ("curator", "only a researcher"), ("lead", "New: ")]
)
def test_only_a_lead_uploads_a_script(study, tmp_path, role, said):
    script = {"id": "script", "type": "script", "path": "check.py"}
    files = by_hand(
        checks=[*CHECKS, script], private={"check.py": b"def check(submission, outbox):\n    return True\n"}
    )
    assert said in upload(client_for(make_member(study, role)), study, tmp_path, files).text


@pytest.mark.parametrize(
    ("roles", "labelled", "sees"),
    [
        (["researcher"], False, True),
        (["validator"], True, False),
        (["curator"], True, False),
        (["lead", "validator"], False, False),
        (["lead", "validator"], True, True),
    ],
)
def test_who_sees_a_key(study, roles, labelled, sees):
    case = release_cases(study).cases.get()
    add_case(study, title="Later", validated=labelled)
    client = client_for(make_member(study, *roles))
    assert ("explanation.md" in client.get(study.url("cases:case", case.pk)).text) == sees
    whole = study.url("cases:packets")
    addresses = [whole, f"{whole}?case={case.pk}", f"{whole}?release={case.releases.get().pk}"]
    for address in [study.url("cases:key-file", case.pk, case.key.files.first().pk), *addresses]:
        assert client.get(address).status_code == (200 if sees else 403)
    public = zipfile.ZipFile(io.BytesIO(client.get(study.url("cases:public")).getvalue()))
    assert len(public.namelist()) == len(FILES) + 3


def test_a_record_is_an_attachment(client, study):
    case = add_case(study, files=FILES | {'records/"é".html': b"<script>1</script>"})
    response = client.get(study.url("cases:file", case.pk, case.files.get(path__endswith="html").pk))
    assert response["Content-Disposition"].startswith("attachment;")
    assert (response["Content-Type"], response.getvalue()) == ("application/octet-stream", b"<script>1</script>")


def test_filters(client, study):
    release = release_cases(study, [make_packet("pay", function="Pay", tags=("été",))])
    add_case(study, code="foia", function="Records", checks=None, validated=False)
    for query, codes in {
        "q=ÉTÉ": ["pay"],
        "function=Records": ["foia"],
        "standing=keyless": ["foia"],
        "standing=waiting": ["foia"],
        "standing=disclosed": [],
        f"release={release.pk}": ["pay"],
        "function=nonsense": ["foia", "pay"],
    }.items():
        assert [case.code for case in client.get(f"{study.url('cases:list')}?{query}").context["page"]] == codes


def test_a_stale_page_neither_labels_nor_releases_a_revision_that_it_did_not_show(client, study):
    label = form_with(client.get(study.url("cases:case", add_case(study, validated=False).pk)), "Label")
    add_case(study, title="Second", validated=False)
    assert "a later revision" in label.send().text and not study.cases.filter(validated_elsewhere=True).exists()
    add_case(study, title="Third")
    freeze = form_with(client.get(study.url("cases:releases")), "Freeze 1")
    add_case(study, title="Fourth")
    assert "a different set" in freeze.send(name="v1").text and not study.case_releases.exists()


def test_disclosure_covers_later_revisions_and_can_be_taken_back(client, study):
    form_with(client.get(study.url("cases:case", add_case(study).pk)), "Mark as disclosed").send()
    later = add_case(study, title="Later")
    form_with(client.get(study.url("cases:case", later.pk)), "Mark as not disclosed").send()
    assert not study.disclosures.exists() and study.events.filter(action="cases.disclosed").count() == 2


def test_queries_do_not_grow_with_the_cases(client, study):
    counts = []
    for size in (2, 20):
        release_cases(study, [make_packet(f"case-{number}") for number in range(size)], name=f"v{size}")
        with CaptureQueriesContext(connection) as queries:
            for route in ("cases:list", "cases:releases"):
                client.get(study.url(route))
        counts.append(len(queries))
    assert counts[1] <= counts[0]


def test_a_study_shows_only_the_benchmarks_that_it_uses(client, study):
    assert "Cases" in navigation(client, study) and "Curation" not in navigation(client, study)
    for address in (study.url("home"), study.url("files:home"), "/"):
        text = BeautifulSoup(client.get(address).text, "lxml").main.text.lower()
        assert not [word for word in ("cell", "cofog", "of government", "countries", "questions") if word in text]
    questions = make_study()
    theirs = client_for(make_member(questions, "lead"))
    assert "Cases" not in navigation(theirs, questions)
    add_case(questions)
    assert {"Cases", "Curation"} < navigation(theirs, questions)


def test_the_benchmarks_are_a_setting(client, study):
    def save(**typed):
        text = form_with(client.get(study.url("settings")), "Save settings").send(**typed).text
        study.refresh_from_db()
        return text

    assert "Choose at least one" in save(benchmarks=[])
    assert "required" in save(benchmarks=["questions"]) and study.benchmarks == ["office"]
    save(name="Renamed", benchmarks=["analysis"])
    assert (study.name, study.benchmarks, study.cells.count()) == ("Renamed", ["analysis"], 0)
    save(benchmarks=["questions"], divisions=["04"], countries="Canada")
    assert (study.benchmarks, study.cells.count()) == (["questions"], 3)


@pytest.mark.django_db(transaction=True)
def test_from_a_new_study_to_a_release_in_the_browser(open_page, tmp_path):
    page = open_page(make_member(make_study(), "lead"))
    page.goto("/")
    page.get_by_role("link", name="Start a study").click()
    page.get_by_label("Name").fill("Offices")
    page.get_by_label("Office assignments").check()
    page.get_by_label("Search questions").uncheck()
    expect(page.get_by_label("Pages per cell")).to_be_hidden()
    page.get_by_role("button", name="Start the study").click()
    page.locator(".next a").click()
    page.get_by_role("link", name="Add packets").click()
    files = {f"{code}/{path}": content for code in ("one", "two") for path, content in by_hand().items()}
    page.get_by_label("Files").set_input_files(zip_of(tmp_path / "packets.zip", files))
    with background_work():
        page.get_by_role("button", name="Preview the import").click()
        expect(page.get_by_text("New: one, two.")).to_be_visible()
        page.get_by_role("button", name="Import", exact=True).click()
        page.get_by_role("link", name="Go to the overview").click()
    page.locator(".next a").click()
    page.get_by_label("Tick all").check()
    page.get_by_role("button", name="Label as not reviewed here").click()
    expect(page.get_by_text("Labelled 2 cases")).to_be_visible()
    page.get_by_role("link", name="Overview").click()
    page.locator(".next a").click()
    page.get_by_label("Name").fill("v1")
    page.get_by_role("button", name="Freeze 2 cases").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="With keys").first.click()
    assert "two/private/checks.json" in zipfile.ZipFile(download.value.path()).namelist()
