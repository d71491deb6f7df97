"""The job mechanism, with a handler whose work each test scripts."""

import threading
import time
from datetime import timedelta
from functools import partial

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from civi.errors import HaltingFault, ItemFault, Refused, TransientFault
from civi.jobs import control, drain, leases
from civi.jobs.attempt import on_database_thread
from civi.jobs.drain import Drain
from civi.jobs.pace import wait_turn
from civi.jobs.terminal import require_complete
from civi.models import Job, Study, Task
from civi.packing import unpack
from tests.civi.jobs.scripted import finish, start
from tests.factories import client_for


def test_every_task_runs_once_and_never_more_at_a_time_than_asked(study, scripted):
    running, most, together = set(), [], threading.Barrier(4, timeout=10)

    def work(item, attempt):
        running.add(item)
        together.wait()
        most.append(len(running))
        together.wait()
        running.remove(item)
        return item

    scripted.work = work
    job = start(study, 40, concurrency=4)
    assert finish(job).complete
    assert sorted(scripted.saved) == list(range(40))
    assert (max(most), job.state) == (4, Job.State.FINISHED)


def test_database_work_is_batched(study, scripted):
    start(study, 640, concurrency=64)
    with CaptureQueriesContext(connection) as queries:
        Drain().run()
    assert len(scripted.saved) == 640
    assert len(queries) < 320


def test_a_passing_fault_is_retried_and_a_lasting_one_is_not(study, scripted):
    def work(item, attempt):
        if item == 0 and scripted.calls[0] < 3:
            raise TransientFault("Try later.")
        if item == 1:
            raise ItemFault("Too long.")
        if item == 2:
            raise TransientFault("Down.")
        return item

    scripted.work = work
    progress = finish(start(study, 4))
    assert scripted.calls == {0: 3, 1: 1, 2: scripted.max_attempts, 3: 1}
    assert (progress.done, progress.failed, sorted(scripted.given_up)) == (2, 2, [1, 2])
    with pytest.raises(Refused, match=r"2 of 4 things failed\. Most often: (Down|Too long)\."):
        require_complete(progress, "things failed")


def test_a_retry_waits_as_long_as_the_service_asks(study, scripted):
    stop = threading.Event()

    def work(item, attempt):
        stop.set()
        raise TransientFault("Slow down.", retry_after=90, throttled=True)

    scripted.work = work
    task = finish(start(study, 1), stop=stop).job.tasks.get()
    assert task.state == Task.State.PENDING
    assert task.available_at > timezone.now() + timedelta(seconds=80)


def test_work_that_advances_between_faults_does_not_run_out_of_attempts(study, scripted):
    def work(item, attempt):
        attempt.progress["steps"] = attempt.progress.get("steps", 0) + 1
        attempt.before_call()
        if attempt.progress["steps"] < 9:
            raise TransientFault("Blip.")
        return attempt.progress["steps"]

    scripted.work = work
    assert finish(start(study, 1)).complete
    assert scripted.saved == [9]


def test_a_halting_fault_pauses_at_once_and_resuming_loses_nothing(study, scripted):
    def work(item, attempt):
        fault = HaltingFault("The key is wrong. Set another.")
        fault.subject = "vendor/model"
        raise fault

    scripted.work = work
    job = start(study, 100, concurrency=4)
    progress = finish(job)
    assert (job.state, job.message, progress.pending) == ("paused", "The key is wrong. Set another.", 100)
    assert scripted.calls.total() <= 4
    assert job.subject == "vendor/model"

    scripted.work = lambda item, attempt: item
    control.resume(job=job, by=None, max_cost=None)
    assert finish(job).complete
    assert (sorted(scripted.saved), job.subject) == (list(range(100)), "")


def test_the_cap_is_overshot_by_no_more_than_the_calls_in_flight_and_holds_over_restarts(study, scripted):
    scripted.work = lambda item, attempt: attempt.spend(0.25) or item
    job = start(study, 100, concurrency=4, max_cost=5)
    done = finish(job).done
    assert job.state == "paused"
    assert "$5.00" in job.message
    assert 5 <= job.spent == done * 0.25 <= 5 + 4 * 0.25

    remaining = [(0, item) for item in range(100) if item not in scripted.saved]
    again = partial(control.start_job, study=study, kind="scripted", label="Test", work=remaining, by=None)
    assert again(max_cost=5) == job
    assert finish(job).done == done
    assert finish(again(max_cost=None)).complete
    assert Job.objects.get().spent == 25


def test_resuming_at_a_spent_cap_is_refused_with_the_amount(study, lead, scripted):
    scripted.work = lambda item, attempt: attempt.spend(0.25)
    job = finish(start(study, 4, concurrency=1, max_cost=0.5)).job
    for cap, state in [(0.5, "paused"), (0.6, "running")]:
        resume = {"action": "resume", "max_cost": cap}
        shown = client_for(lead).post(study.url("job-steer", job.pk), resume, follow=True).text
        assert (Job.objects.get().state, "$0.50 is spent already" in shown) == (state, state == "paused")


def test_a_page_that_shows_a_jobs_bar_is_drawn_again_when_the_job_stops(study, lead, scripted):
    job, client = start(study, 1), client_for(lead)
    assert "HX-Refresh" not in client.get(study.url("job-bar", job.pk))
    finish(job)
    assert client.get(study.url("job-bar", job.pk))["HX-Refresh"] == "true"


def test_unknown_cost_is_counted_apart(study, scripted):
    scripted.work = lambda item, attempt: attempt.spend(None if item else 0.5)
    job = finish(start(study, 4)).job
    assert (job.spent, job.unpriced_calls) == (0.5, 3)


def test_a_result_that_cannot_be_stored_costs_the_others_nothing(study, scripted):
    scripted.work = lambda item, attempt: "unstorable" if item == 3 else item
    progress = finish(start(study, 8))
    assert sorted(scripted.saved) == [0, 1, 2, 4, 5, 6, 7]
    assert "secret detail" not in progress.job.tasks.get(state="failed").error


@pytest.mark.django_db(transaction=True)
def test_results_outlast_a_database_outage(study, scripted, monkeypatch):
    save, outages = scripted.save, [OperationalError("gone away")]

    def save_after_the_outage(self, finished):
        if outages:
            raise outages.pop()
        save(self, finished)

    monkeypatch.setattr(scripted, "save", save_after_the_outage)
    assert finish(start(study, 5)).complete
    assert sorted(scripted.saved) == sorted(scripted.calls.elements()) == list(range(5))


def test_a_result_is_dropped_if_another_worker_has_taken_the_lease(study, scripted):
    def work(item, attempt):
        on_database_thread(lambda: Task.objects.update(lease="", state="done"))
        return "late"

    scripted.work = work
    finish(start(study, 1))
    assert scripted.saved == []


def test_a_dead_workers_tasks_come_back_when_their_lease_ends(study, scripted):
    job = start(study, 3)
    assert len(leases.claim(job, 2, "dead", ())) == 2
    assert [task.item for task in leases.claim(job, 5, "also dead", ())] == [2]
    job.tasks.update(available_at=timezone.now())
    assert finish(job).complete


def test_stopping_gives_back_leases_with_the_calls_already_paid_for(study, scripted, monkeypatch):
    monkeypatch.setattr(drain, "GRACE", 0.05)
    stop, release = threading.Event(), threading.Event()

    def work(item, attempt):
        attempt.progress["first"] = "paid"
        attempt.spend(1)
        attempt.before_call()
        stop.set()
        release.wait(10)

    scripted.work = work
    job = finish(start(study, 3, concurrency=1), stop=stop).job
    release.set()
    assert set(job.tasks.values_list("state", "lease")) == {("pending", "")}
    assert unpack(job.tasks.get(item=0).progress) == {"first": "paid"}
    assert job.spent == 1


def test_overlapping_jobs_share_their_open_work(study, scripted):
    first = start(study, 3, options={"of": "three"})
    control.cancel(job=first, by=None)
    assert finish(start(study, 5, options={"of": "five"})).done == 5
    assert scripted.calls == dict.fromkeys(range(5), 1)


def test_a_paused_job_is_closed_once_its_last_task_has_moved_or_been_dropped(study, scripted):
    def state_of(job):
        return Job.objects.get(pk=job.pk).state

    first = start(study, 3, options={"of": "three"})
    control.pause(job=first, by=None)
    start(study, 2, options={"of": "two"})
    assert state_of(first) == Job.State.PAUSED
    last = start(study, 5, options={"of": "five"})
    assert state_of(first) == Job.State.CANCELLED
    control.pause(job=last, by=None)
    control.drop_tasks(study=study, tasks=last.tasks.all())
    assert state_of(last) == Job.State.CANCELLED


def test_a_drain_that_is_waiting_reads_the_jobs_once_a_turn(study, scripted):
    start(study, 1).tasks.update(available_at=timezone.now() + timedelta(hours=1))
    stop, turns = threading.Event(), []
    with CaptureQueriesContext(connection) as queries:
        Drain(stop=stop).run(lambda: turns.append(None) or (len(turns) == 3 and stop.set()))
    assert sum('FROM "civi_job"' in query["sql"] for query in queries) == 3


def test_workers_keep_off_a_job_that_a_terminal_holds(study, scripted):
    job = start(study, 2, foreground=True)
    assert finish(job).done == 0
    assert finish(job, job=job).done == 2


def test_a_drain_ends_in_its_time_and_leaves_the_rest(study, scripted):
    scripted.work = lambda item, attempt: time.sleep(0.05)
    progress = finish(start(study, 500, concurrency=1), seconds=0.1)
    assert progress.pending
    assert not progress.job.tasks.exclude(lease="").exists()


def test_pool_threads_reach_the_database_through_the_drain(study, scripted):
    scripted.work = lambda item, attempt: on_database_thread(lambda: (threading.get_ident(), Study.objects.count()))
    finish(start(study, 3))
    assert scripted.saved == [(threading.get_ident(), 1)] * 3


def test_a_rate_limit_spaces_turns_over_all_threads(study, scripted):
    scripted.work = lambda item, attempt: wait_turn("search", 50) or time.time()
    began = time.time()
    finish(start(study, 10))
    assert all(moment >= began + turn / 50 - 0.001 for turn, moment in enumerate(sorted(scripted.saved)))
