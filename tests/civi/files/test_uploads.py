import json
import threading
import zipfile
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone
from playwright.sync_api import expect

from civi import registry
from civi.files import _upload_job, background, uploads
from civi.jobs import control
from civi.jobs.drain import Drain
from civi.models import Blob, Job, Task
from civi.models.uploads import StagedUpload
from civi.packing import pack
from curation.models import Page
from tests import factories
from tests import made_up_files as made
from tests.browser import assert_accessible
from validation.models import Question
from validation.releases.freezing import freeze_release


def send(member, *rows, name="mine.jsonl"):
    client = factories.client_for(member)
    file = SimpleUploadedFile(name, "\n".join(map(json.dumps, rows)).encode())
    return client, client.post(member.study.url("files:home"), {"uploads": [file]})


def test_a_lead_previews_mends_and_imports_then_downloads(open_page, tmp_path, monkeypatch, settings):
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
    settings.BROKER_URL = "memory://localhost/"  # So that it waits for a worker.
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("main").get_by_role("link", name="Import and export").click()
    page.get_by_role("link", name="c.db, mine.xlsx and 1 more").click()
    expect(page.get_by_role("heading", name="Importing")).to_be_visible()
    assert_accessible(page)
    Drain().run()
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


def test_confirming_twice_imports_once_and_removes_the_files(lead):
    client, response = send(lead, made.question())
    for _ in range(2):
        page = client.post(response.url, {"import": ""}, follow=True)
        assert page.context["outcome"].counts["questions"]["added"] == 1
    assert lead.study.events.filter(action="files.imported").get().actor == lead
    assert not Blob.objects.exists()


def test_options_changed_since_the_preview_are_previewed_before_they_are_imported(lead):
    client, response = send(lead, made.question())
    assert "Nothing is imported yet" in client.post(response.url, {"import": "", "validated": "on"}, follow=True).text
    assert not Question.objects.exists()
    client.post(response.url, {"import": "", "validated": "on"})
    assert Question.objects.get().validated_elsewhere


@pytest.fixture
def team_lead(transactional_db, settings, monkeypatch):
    """A lead whose uploads wait until the test drains them."""
    settings.BROKER_URL = "memory://localhost/"
    monkeypatch.setattr(background, "PATIENCE_SECONDS", 0)
    return factories.make_member(factories.make_study(), "lead")


def test_a_worker_with_another_data_folder_imports_once_however_often_it_is_run(team_lead, settings, tmp_path):
    client, response = send(team_lead, made.question())
    settings.DATA_DIR = tmp_path
    Drain().run()
    for _ in range(2):
        assert client.post(response.url, {"import": ""}, follow=True).context["outcome"].working == "import"
    for _ in range(2):  # As if the first worker died before it marked the task done.
        Job.objects.update(state="running")
        Task.objects.update(state="pending", available_at=timezone.now())
        Drain().run()
    assert client.get(response.url).context["outcome"].counts["questions"]["added"] == 1
    assert Job.objects.count() == 2
    assert not client.get(team_lead.study.url("jobs")).context["jobs"]


def test_the_drain_goes_on_turning_while_an_upload_is_read(team_lead, monkeypatch):
    reading, turned, waited, contents = threading.Event(), threading.Event(), [], _upload_job.Contents

    def slowly(*arguments, **options):
        reading.set()
        waited.append(turned.wait(10))
        return contents(*arguments, **options)

    monkeypatch.setattr(_upload_job, "Contents", slowly)
    send(team_lead, made.question())
    Drain().run(lambda: reading.is_set() and turned.set())
    assert waited == [True]


@pytest.mark.parametrize("how", ["restored from a backup", "kills its workers"])
def test_work_that_cannot_go_on_says_so_and_keeps_the_files(team_lead, how):
    client, response = send(team_lead, made.question())
    if how == "kills its workers":
        Task.objects.update(progress=pack({"starts": 3}))
    else:
        control.pause(job=Job.objects.get(), by=None)
    Drain().run()
    assert "The work stopped before it could report" in client.get(response.url).text
    for button in "check", "import":
        client.post(response.url, {button: ""})
        Drain().run()
    assert Question.objects.exists()
    assert not Job.objects.under_way().exists()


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


def test_uploads_go_when_discarded_when_old_and_when_there_are_many(lead):
    for _ in range(uploads.KEPT_PER_MEMBER + 1):
        client, response = send(lead, made.page())
    client.post(response.url, {"discard": ""})
    first, *others = StagedUpload.objects.all()
    assert len(others) == uploads.KEPT_PER_MEMBER - 2
    StagedUpload.objects.filter(pk=first.pk).update(used_at=timezone.now() - timedelta(hours=25))
    assert uploads.discard_old_uploads in registry.on_tick
    uploads.discard_old_uploads()
    assert set(StagedUpload.objects.all()) == set(others)
    StagedUpload.objects.update(used_at=timezone.now() - timedelta(hours=25))
    uploads.discard_old_uploads()
    assert not Blob.objects.exists()


def test_no_file_or_too_much_is_refused_on_the_form(lead, monkeypatch):
    assert "Choose at least one file" in factories.client_for(lead).post(lead.study.url("files:home")).text
    monkeypatch.setattr(uploads, "MAX_UPLOAD_BYTES", 10)
    assert "One upload may hold at most" in send(lead, made.page())[1].text
    assert not Blob.objects.exists()


def test_an_upload_cannot_read_a_file_beside_the_uploads(lead):
    client, response = send(lead, made.page(file="../another.json"), name="<b>.jsonl")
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
