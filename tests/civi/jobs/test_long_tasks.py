"""Tasks that run for an hour, with child processes."""

import subprocess
import sys
import threading
import time
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from civi.jobs import control, drain
from civi.jobs.attempt import Attempt, Meter, Stopped, on_database_thread
from civi.jobs.drain import Drain
from civi.models import Job, Study, Task
from civi.packing import unpack
from tests.civi.jobs.scripted import finish, start


@pytest.fixture(autouse=True)
def quick_renewal(monkeypatch, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    monkeypatch.setattr(drain, "RENEW_EVERY", 0.02)
    monkeypatch.setattr(drain, "REFRESH_EVERY", 0.02)


def lose_the_lease():
    Task.objects.update(lease="another", available_at=timezone.now() + timedelta(hours=1))


def until_nothing_runs(loop, stop):
    """Run a drain whose job will not finish."""
    loop.run(lambda: any(runner.claimed for runner in loop.runners.values()) or stop.set())


def test_a_task_outlives_the_drains_time_without_being_interrupted(study, scripted):
    def work(item, attempt):
        for _ in range(8):
            time.sleep(0.05)
            attempt.before_call()
        return item

    scripted.work = work
    assert finish(start(study, 1), seconds=0.1).done == 1
    assert scripted.calls == {0: 1}


def test_a_later_job_is_served_while_a_long_task_runs(study, scripted):
    later_job_ran = threading.Event()

    def work(item, attempt):
        if item:
            return later_job_ran.set()
        later = {"kind": "scripted", "label": "Later", "work": [(0, 1)], "options": {"later": 1}}
        on_database_thread(lambda: control.start_job(study=study, by=None, **later))
        return later_job_ran.wait(10)

    scripted.work = work
    finish(start(study, 1))
    assert True in scripted.saved


@pytest.mark.parametrize("how", ["pause", "cancel", "shutdown", "lost lease"])
def test_stopping_ends_the_child_process_and_stores_no_result(study, scripted, how):
    job, stop, children = start(study, 1), threading.Event(), []
    stopping = {
        "pause": lambda: control.pause(job=job, by=None),
        "cancel": lambda: control.cancel(job=job, by=None),
        "shutdown": stop.set,
        "lost lease": lose_the_lease,
    }

    def work(item, attempt):
        with subprocess.Popen(["sleep", "30"]) as child, attempt.on_stop(child.kill):
            children.append(child)
            on_database_thread(stopping[how])
            return child.wait()

    scripted.work = work
    until_nothing_runs(Drain(stop=stop), stop)
    assert [child.returncode for child in children] == [-9]
    assert (scripted.saved, *job.tasks.values_list("state", "attempts")) == ([], ("pending", 0))


def test_a_child_that_starts_just_after_the_stop_is_ended_too():
    attempt, called = Attempt(Meter(), print), []
    with attempt.on_stop(lambda: called.append("an earlier child")):
        pass
    attempt.stop()
    with pytest.raises(Stopped), attempt.on_stop(lambda: called.append("the late child")):
        assert called == ["the late child"]


def test_a_step_is_stored_with_its_progress_and_only_under_the_lease(study, scripted):
    def work(item, attempt):
        for step in "one", "two":
            attempt.progress["began"] = step
            attempt.before_call()
            attempt.progress["ended"] = step
            attempt.commit(lambda step=step: Study.objects.update(name=step))
            time.sleep(0.25)  # A renewal must not put the older checkpoint back.
            on_database_thread(lose_the_lease)
            attempt.stopped.wait(10)
            attempt.stopped.clear()  # As if the drain had not noticed yet.

    scripted.work = work
    job, stop = start(study, 1), threading.Event()
    until_nothing_runs(Drain(stop=stop), stop)
    assert Study.objects.get().name == "one"
    assert unpack(job.tasks.get().progress) == {"began": "one", "ended": "one"}


@pytest.mark.django_db(transaction=True)
def test_a_step_waits_out_a_database_outage(study, scripted):
    outages = [OperationalError("gone away")]

    def store():
        if outages:
            raise outages.pop()
        return "stored"

    scripted.work = lambda item, attempt: attempt.commit(store)
    finish(start(study, 1))
    assert (scripted.saved, scripted.calls) == (["stored"], {0: 1})


def test_work_that_outlasts_a_shutdown_is_not_left_waiting_for_the_database(study, scripted, monkeypatch):
    monkeypatch.setattr(drain, "GRACE", 0)
    stop, ended, cleaned_up = threading.Event(), threading.Event(), threading.Event()

    def work(item, attempt):
        stop.set()
        ended.wait(10)
        with pytest.raises(Stopped):
            attempt.commit(print)
        cleaned_up.set()

    scripted.work = work
    finish(start(study, 1), stop=stop)
    ended.set()
    assert cleaned_up.wait(10)


HOLD_A_SLOT = """
import pathlib, sys
from django.conf import settings
from civi.jobs import _slots
settings.configure(DATA_DIR=pathlib.Path(sys.argv[1]))
held = _slots.acquire("scripted", limit=2, wanted=1)
print(len(held), flush=True)
input()
"""


def test_a_machines_limit_counts_other_processes_until_they_are_killed(study, scripted, tmp_path):
    scripted.machine_limit = lambda self: 2
    pairs, command = threading.Barrier(2, timeout=10), [sys.executable, "-c", HOLD_A_SLOT, tmp_path]

    def work(item, attempt):
        if item:
            pairs.wait()
        else:
            time.sleep(0.25)
        leased = on_database_thread(Task.objects.exclude(lease="").count)
        other.kill()
        if not item:
            other.wait()
            pairs.wait()
        return item, leased

    scripted.work = work
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline().strip() == b"1"
        assert finish(start(study, 2, concurrency=8)).complete
    assert dict(scripted.saved)[0] == 1


def test_a_handlers_error_pauses_its_own_job_and_no_other(study, scripted):
    scripted.follow_up = classmethod(lambda cls, job: job.options["missing in the first"])
    first = start(study, 1)
    work = {"kind": "scripted", "label": "Sound", "work": [(1, 1)], "options": {"missing in the first": 1}}
    second = control.start_job(study=study, by=None, **work)
    finish(first)
    assert dict(Job.objects.values_list("pk", "state")) == {first.pk: "paused", second.pk: "finished"}
