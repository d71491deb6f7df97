"""The job engine, driven by its names in 0.1."""

import json
import queue
import threading

import pytest
from civi.jobs.courtesy import give_way
from civi.jobs.lane import Flight, Lane
from django.core.files.uploadedfile import SimpleUploadedFile

from civi.files import background
from civi.files.uploads import Upload
from civi.jobs.attempt import Errand, on_database_thread
from civi.models import Job
from tests import factories
from tests import made_up_files as made
from tests.civi.jobs.scripted import scripted, start  # noqa: F401
from tests.programs import wait_until


def test_a_lane_runs_a_job_to_its_end(study, scripted):  # noqa: F811
    scripted.work = lambda item, attempt: attempt.spend(1) or on_database_thread(lambda: "reply")
    inbox = queue.SimpleQueue()
    lane = Lane(start(study, 1), "token", inbox.put, give_way)
    lane.pool.rush(rushing=False)
    lane.take_off()
    errand = inbox.get(timeout=10)
    assert isinstance(errand, Errand)
    lane.keep_alive()
    assert Job.objects.get().spent == 1
    errand.reply.set_result(errand.action())
    flight = inbox.get(timeout=10)
    assert isinstance(flight, Flight)
    assert list(lane.flights.values()) == [flight]
    lane.land(flights=[Flight(lane=flight.lane, task=flight.task, attempt=flight.attempt, result=flight.result)])
    lane.settle()
    assert (lane.over, scripted.saved, Job.objects.get().state) == (True, ["reply"], "finished")
    lane.close()


@pytest.mark.django_db(transaction=True)
def test_an_upload_is_imported_by_a_program_that_runs_no_worker(monkeypatch):
    monkeypatch.setattr(background, "PATIENCE_SECONDS", 30)
    lead = factories.make_member(factories.make_study(), "lead")
    upload = Upload.stage(member=lead, files=[SimpleUploadedFile("mine.jsonl", json.dumps(made.page()).encode())])
    upload.start(options={}, dry_run=False)
    assert upload.outcome().counts["pages"]["added"] == 1
    wait_until(lambda: Job.objects.get().state == "finished")
    threads = []
    background.in_the_background(lambda: threads.append(threading.current_thread()))
    assert threads[0] is not threading.current_thread()
