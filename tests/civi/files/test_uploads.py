import json
import os
import threading
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from playwright.sync_api import expect

from civi import registry
from civi.files import background, uploads
from curation.models import Page
from tests import factories
from tests import made_up_files as made
from tests.browser import assert_accessible
from validation.models import Question
from validation.releases.freezing import freeze_release


@pytest.fixture(autouse=True)
def staged(settings, tmp_path):
    settings.DATA_DIR = tmp_path
    return tmp_path / "uploads"


def send(member, *rows, name="mine.jsonl"):
    client = factories.client_for(member)
    file = SimpleUploadedFile(name, "\n".join(map(json.dumps, rows)).encode())
    return client, client.post(member.study.url("files:home"), {"uploads": [file]})


def test_a_lead_previews_mends_and_imports_then_downloads(open_page, tmp_path, monkeypatch):
    lead = factories.make_member(factories.make_study(), "lead")
    page = open_page(lead)
    page.goto(lead.study.url("files:home"))
    assert_accessible(page)
    book = made.workbook(tmp_path / "mine.xlsx", made.authors_question(1), made.authors_question(2))
    more = made.zipped(tmp_path / "more.zip", {"list.jsonl": json.dumps(made.page(cofog="other")), "sums.csv": "a,b"})
    corpus = made.corpus(tmp_path / "c.db", (made.URL, "Hi", {}))
    page.get_by_label("Files", exact=True).set_input_files([book, corpus, more])
    page.get_by_label("validated elsewhere").check()
    page.get_by_role("button", name="Preview the import").click()

    expect(page.get_by_role("alert")).to_contain_text("more.zip/list.jsonl, row 1, column “cofog”")
    page.get_by_label("Leave out more.zip/sums.csv").check()
    page.get_by_role("button", name="Leave out the file with problems").click()
    expect(page.get_by_role("alert")).to_contain_text("mine.xlsx does not say which country and level")
    expect(page.get_by_role("button", name="Import", exact=True)).to_have_count(0)
    assert_accessible(page)
    page.get_by_label("Level").select_option("local")
    page.get_by_label("Country").fill("Canada")
    page.get_by_label("Country").press("Enter")

    expect(page.get_by_role("row", name="Questions 2 0 0 0")).to_be_visible()
    expect(page.get_by_text("a quote that is not on the page: 2 questions")).to_be_visible()
    assert not Question.objects.exists()
    monkeypatch.setattr(background, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(uploads, "_turns", turn := threading.Semaphore(0))
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("main").get_by_role("link", name="Import and export").click()
    page.get_by_role("link", name="c.db, mine.xlsx and 1 more").click()
    expect(page.get_by_role("heading", name="Importing")).to_be_visible()
    assert_accessible(page)
    turn.release()
    expect(page.get_by_role("heading", name="Imported")).to_be_visible()
    expect(page.get_by_text("Left out, as you asked: more.zip/list.jsonl, more.zip/sums.csv")).to_be_visible()
    assert_accessible(page)
    assert Question.objects.filter(validated_elsewhere=True).count() == 2

    freeze_release(study=lead.study, name="v1", by=lead)
    factories.make_question(Page.objects.get(), code="later")
    page.get_by_role("link", name="Import more").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Bundle as zip with page text").click()
    assert "pages.jsonl" in zipfile.ZipFile(download.value.path()).namelist()
    page.get_by_label("From").select_option("all")
    expect(page.get_by_role("link", name="Bundle as")).to_have_count(0)
    with page.expect_download() as download:
        page.get_by_role("link", name="Questions as jsonl").click()
    assert [row["id"] for row in made.rows_in(download.value.path())] == ["q1", "q2", "later"]


def test_confirming_twice_imports_once_and_removes_the_files(lead, staged):
    client, response = send(lead, made.question())
    for _ in range(2):
        page = client.post(response.url, {"import": ""}, follow=True)
        assert page.context["outcome"].counts["questions"]["added"] == 1
    assert lead.study.events.filter(action="files.imported").get().actor == lead
    assert not list(staged.rglob("mine.jsonl"))


def test_options_changed_since_the_preview_are_previewed_before_they_are_imported(lead):
    client, response = send(lead, made.question())
    assert "Nothing is imported yet" in client.post(response.url, {"import": "", "validated": "on"}, follow=True).text
    assert not Question.objects.exists()
    client.post(response.url, {"import": "", "validated": "on"})
    assert Question.objects.get().validated_elsewhere


def test_work_that_a_restart_cut_short_says_so_and_keeps_the_files(lead, monkeypatch):
    client, response = send(lead, made.question())
    with monkeypatch.context() as stopping:
        stopping.setattr(uploads.Upload, "_work", lambda *arguments: None)
        assert "The work stopped before it could report" in client.post(response.url, {"import": ""}, follow=True).text
    client.post(response.url, {"check": ""})
    client.post(response.url, {"import": ""})
    assert Question.objects.exists()


def test_an_upload_gives_up_sqlites_lock_in_time_unless_nobody_else_could_want_it(lead, monkeypatch):
    monkeypatch.setattr(background, "LOCK_SECONDS", 0.001)

    def is_refused():
        client, response = send(lead, made.question())
        return "keep everyone else from saving" in client.get(response.url).text

    assert not is_refused()
    factories.make_member(lead.study, "validator")
    assert is_refused() == (connection.vendor == "sqlite")
    assert not Page.objects.exists()


def test_an_upload_is_private_to_its_member(lead):
    _, response = send(lead, made.page())
    other = factories.client_for(factories.make_member(lead.study, "lead"))
    for reply in other.get(response.url, follow=True), other.post(response.url, {"import": ""}, follow=True):
        assert "no longer held" in reply.text
    assert not Page.objects.exists()


def test_uploads_go_when_discarded_when_old_and_when_there_are_many(lead, staged):
    for _ in range(uploads.KEPT_PER_MEMBER + 1):
        client, response = send(lead, made.page())
    client.post(response.url, {"discard": ""})
    first, *others = staged.iterdir()
    assert len(others) == uploads.KEPT_PER_MEMBER - 2
    os.utime(first, (0, 0))
    assert uploads.discard_old_uploads in registry.on_tick
    uploads.discard_old_uploads()
    assert set(staged.iterdir()) == set(others)


def test_no_file_or_too_much_is_refused_on_the_form(lead, staged, monkeypatch):
    assert "Choose at least one file" in factories.client_for(lead).post(lead.study.url("files:home")).text
    monkeypatch.setattr(uploads, "MAX_UPLOAD_BYTES", 10)
    assert "One upload may hold at most" in send(lead, made.page())[1].text
    assert not staged.exists()


def test_an_upload_cannot_read_a_file_beside_the_uploads(lead):
    client, response = send(lead, made.page(file="../outcome.json"), name="<b>.jsonl")
    assert "&lt;b&gt;.jsonl, row 1, column “file”" in client.get(response.url).text


def test_each_export_is_streamed_to_its_roles_alone(study):
    release = factories.make_release(study)
    curator, researcher = (
        factories.client_for(factories.make_member(study, role)) for role in ("curator", "researcher")
    )
    address = study.url("files:download", "questions", "csv")
    assert curator.get(address).status_code == 403
    assert address not in curator.get(study.url("files:home")).text
    response = researcher.get(address, {"release": release.pk})
    assert response.streaming and f"{study.slug}-v1-questions.csv" in response["Content-Disposition"]
    assert len(b"".join(response.streaming_content).splitlines()) == 1 + release.size
    elsewhere = factories.make_release(factories.make_study())
    assert [researcher.get(address, {"release": other}).status_code for other in ("x", elsewhere.pk)] == [404, 404]
    assert researcher.get(study.url("files:download", "questions", "exe")).status_code == 404
    assert researcher.get(study.url("files:download", "answers", "csv"), {"release": "all"}).status_code == 409
