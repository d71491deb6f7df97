import base64
import gzip
import json
from email.message import EmailMessage

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from tests.curation.workbench import html
from tests.factories import client_for, make_page
from tests.shared_data import DATA, needs_data
from tests.standins import services


@pytest.fixture
def page(study, cell):
    return make_page(study, text=None, problem="blocked")


@pytest.fixture
def supply(study, page, ana):
    def post(way, **data):
        response = client_for(ana).post(study.url("curation:text", page.pk), {"way": way, **data}, follow=True)
        page.refresh_from_db()
        return response

    return post


def packed(value):
    return base64.b64encode(gzip.compress(json.dumps(value).encode())).decode()


def test_each_way_is_recorded_and_other_text_is_a_new_version_with_a_diff(study, page, ana, supply, exa):
    supply("file", file=SimpleUploadedFile("fees.html", html("Fees", ["A permit costs $50 a year."]).encode()))
    assert "has not changed" in supply("text", text="Fees\r\nA permit costs $50 a year.").text
    supply("text", text="Fees\nA permit costs $65 a year.")
    marked_up = "## Fees\n- A **permit** costs [$70](https://a.example) a year.\n| Zone | Fee |\n|---|---|\n| A | $5 |"
    exa.respond = lambda request: services.results(services.page(page.url, marked_up))
    supply("exa")
    versions = page.snapshots.order_by("version")
    assert [(version.method, version.taken_by) for version in versions] == [("file", ana), ("text", ana), ("exa", ana)]
    assert page.snapshot.text == "Fees\nA permit costs $70 a year.\nZone\tFee\nA\t$5"
    assert page.problem == ""
    assert (
        "<del> $50</del><ins> $65</ins>"
        in client_for(ana).get(study.url("curation:text", page.pk), {"version": 2}).text
    )


@needs_data
def test_a_pdf_is_read(page, supply):
    supply(
        "file", file=SimpleUploadedFile("a.pdf", (DATA / "pages/au-fed-change-of-address-checklist.pdf").read_bytes())
    )
    assert page.snapshot.signals["format"] == "pdf" and "Water and sewer" in page.snapshot.text


def test_a_page_saved_as_a_single_file_reads_like_its_html(page, supply):
    archive = EmailMessage()
    archive["From"] = "<Saved by Blink>"
    archive.add_related(html("Frais", ["Le permis coûte 50 $ par année. " * 5]), subtype="html", cte="quoted-printable")
    supply("file", file=SimpleUploadedFile("fees.mhtml", archive.as_bytes()))
    assert page.snapshot.text == "Frais\n" + ("Le permis coûte 50 $ par année. " * 5).strip()


def test_a_bot_challenge_or_a_missing_copy_is_refused_and_what_was_typed_is_kept(page, supply, exa):
    challenge = "Just a moment...\nChecking your browser"
    response = supply("text", text=challenge)
    assert "check for robots" in response.text and challenge in response.text
    assert "not a web page" in supply("file", file=SimpleUploadedFile("a.png", bytes(range(32)) * 9)).text
    exa.respond = lambda request: services.crawl_failure(page.url)
    assert "Exa has no text" in supply("exa").text
    assert (page.snapshot, page.problem) == (None, "blocked")


def test_a_sent_page_is_stored_only_on_confirming_with_a_token(study, page, ana):
    url, sent = study.url("curation:capture"), {"capture": packed([page.url, html("Café fees")])}
    assert "Café fees" in client_for(ana).post(url, sent).text
    strict = Client(enforce_csrf_checks=True)
    strict.cookies = client_for(ana).cookies
    assert strict.post(url, sent | {"confirm": ""}).status_code == 403
    assert not page.snapshots.exists()
    client_for(ana).post(url, sent | {"confirm": ""})
    assert page.snapshots.get().method == "browser"


def test_a_damaged_or_oversized_capture_is_refused(study, ana):
    cases = {
        "%%%": "damaged",
        packed(["https://toronto.ca/", html("Fees")])[:-40]: "damaged",
        packed([1, 2]): "damaged",
        packed(["file:///fees.html", html("Fees")]): "not a web address",
        packed(["https://toronto.ca/", " " * 21_000_000]): "larger than the limit",
    }
    for capture, why in cases.items():
        response = client_for(ana).post(study.url("curation:capture"), {"capture": capture})
        assert why in str(response.context["refusal"])
