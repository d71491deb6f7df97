"""A full disk, and saves that wait for a lock."""

import shutil
import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.http import HttpResponse
from django.utils import timezone

from civi import database, outages
from civi.jobs import leases
from civi.models import Study, Task
from civi.views import outages as outage_views
from tests import factories
from tests.civi.jobs.scripted import start


@pytest.fixture(autouse=True)
def no_earlier_fault(monkeypatch):
    monkeypatch.setattr(outages, "_disk_failed_at", -float("inf"))


def test_health_tells_of_a_disk_with_no_space(client, db, monkeypatch, settings):
    assert client.get("/health/").json() == {"status": "ok"}
    monkeypatch.setattr(outages, "_LEAST_FREE_BYTES", 2 * shutil.disk_usage(settings.DATA_DIR).total)
    response = client.get("/health/")
    assert (response.status_code, response.json()) == (503, {"status": "the disk is full"})


@pytest.mark.django_db(transaction=True)
def test_a_save_with_no_room_says_so_and_can_be_sent_again(monkeypatch):
    client = factories.client_for(factories.make_member(factories.make_study(), "lead"))
    client.raise_request_exception = False
    form = {field.name: field.value() for field in client.get("/new-study/").context["form"]}

    def no_room(execute, sql, *rest):
        if not sql.startswith("INSERT"):
            return execute(sql, *rest)
        if connection.vendor == "postgresql":
            return execute("DO $$ BEGIN RAISE disk_full; END $$", None, *rest[1:])
        connection.connection.execute("PRAGMA max_page_count = 1")
        return execute("CREATE TABLE filler AS SELECT zeroblob(900000000)", None, *rest[1:])

    with connection.execute_wrapper(no_room):
        page = client.post("/new-study/", form | {"name": "<Mine>"})
    connection.close()
    assert page.status_code == 503
    assert "The disk is full" in page.text
    assert 'name="name" value="&lt;Mine&gt;"' in page.text
    assert "disk is full" in client.get("/health/").json()["status"]


def test_a_bug_is_not_passed_off_as_an_outage(db):
    with pytest.raises(Exception, match="no_such") as raised:
        connection.cursor().execute("SELECT no_such FROM civi_study")
    assert outages.explain_outage(raised.value) == outages.explain_outage(ValueError()) == ""


def test_waiting_saves_leave_room_for_pages_and_no_password_is_shown(rf, monkeypatch):
    monkeypatch.setattr(outage_views, "_saves", threading.Semaphore(0))
    monkeypatch.setattr(outage_views, "_SAVE_WAIT_SECONDS", 0)
    respond = outage_views.limit_saves(lambda request: HttpResponse())
    assert respond(rf.get("/")).status_code == 200
    page = respond(rf.post("/", {"username": "ana", "password": "hunter2"}))
    assert (page.status_code, "database is busy" in page.text, "hunter2" in page.text) == (503, True, False)


@pytest.mark.django_db(transaction=True)
def test_a_long_transaction_costs_no_lease_on_sqlite_even_if_it_fails(monkeypatch):
    job = start(factories.make_study(), 2)
    leases.claim(job, 1, "working", ())
    later = timezone.now() + timedelta(minutes=5)
    with pytest.raises(ValueError, match="refused"), database.long_transaction():
        Study.objects.update(name="Imported")
        monkeypatch.setattr(timezone, "now", lambda: later)
        raise ValueError("refused")
    still_leased = Task.objects.filter(available_at__gt=later).values_list("lease", flat=True)
    assert list(still_leased) == (["working"] if connection.vendor == "sqlite" else [])
