"""Real workers, really killed."""

import itertools
import signal
import threading

import pytest
from redis import Redis

from tests.programs import Installation, free_port, needs_postgres, needs_redis, wait_until
from tests.standins.services import OpenRouter, reply, slow

pytestmark = pytest.mark.integration

QUESTIONS, IN_FLIGHT = 60, 4
RELEASE = f"from tests import factories; factories.make_release(factories.make_study(), per_level={QUESTIONS // 3})"
QUEUE = f"""
from evaluation.running.planning import Plan, start_evaluation
from validation.models import Release
plan = Plan(Release.objects.get(), models=[%r], conditions=["closed-book"])
start_evaluation(plan=plan, by=None, concurrency={IN_FLIGHT})
"""


class Model(OpenRouter):
    """Answers the first ten calls, then keeps every caller waiting until `go` is set."""

    def __init__(self):
        super().__init__()
        self.go, self._turns, self.asked = threading.Event(), itertools.count(), []

    def respond(self, request):
        self.asked.append((request.body["model"], request.prompt))
        if next(self._turns) >= 10:
            self.go.wait(120)
        return slow(reply("Answer: C, H"), 0.02)

    def repeated(self):
        return len(self.asked) - len(set(self.asked))


def wait_for_answers(civi, count):
    wait_until(lambda: civi.query("SELECT count(*) FROM civi_job WHERE state <> 'finished'") == [(0,)])
    assert civi.query("SELECT count(*), count(*) FILTER (WHERE correct) FROM evaluation_answer") == [(count, count)]
    assert civi.query("SELECT count(*) FROM evaluation_trace") == [(count,)]
    assert civi.query("SELECT DISTINCT state FROM civi_task") == [("done",)]


def test_the_default_set_up_stops_cleanly_and_resumes_after_kill_9(tmp_path):
    with Model() as model, Installation(tmp_path, CIVI_LLM_BASE_URL=model.url) as civi:
        server = civi.serve()
        civi.python(f"{RELEASE}\n{QUEUE % 'vendor/model'}")
        wait_until(lambda: len(model.asked) == 10 + IN_FLIGHT)
        server.send_signal(signal.SIGTERM)
        assert server.wait(30) == 0
        assert civi.query("SELECT DISTINCT lease FROM civi_task") == [("",)]

        asked = len(model.asked)
        server = civi.serve()
        wait_until(lambda: len(model.asked) == asked + IN_FLIGHT)
        server.kill()
        model.go.set()
        civi.serve()
        wait_for_answers(civi, QUESTIONS)
        assert model.repeated() == 2 * IN_FLIGHT


def test_ctrl_c_keeps_the_work_and_the_same_command_finishes_it(tmp_path):
    evaluate = ["evaluate", "--model", "vendor/model", "--condition", "closed-book", "--concurrency", str(IN_FLIGHT)]
    with Model() as model, Installation(tmp_path, CIVI_LLM_BASE_URL=model.url) as civi:
        civi.run("migrate")
        civi.python(RELEASE)
        first = civi.start(*evaluate)
        wait_until(lambda: len(model.asked) > 10)
        first.send_signal(signal.SIGINT)
        assert first.wait(30) == 1
        assert "run the same command again" in first.log()
        assert "Traceback" not in first.log()
        model.go.set()
        civi.run(*evaluate)
        wait_for_answers(civi, QUESTIONS)
        assert model.repeated() <= IN_FLIGHT


@needs_postgres
@needs_redis
def test_two_workers_lose_nothing_to_sigkill_and_a_redis_restart(tmp_path, new_postgres_database):
    port = free_port()
    team = {"DATABASE_URL": new_postgres_database(), "CELERY_BROKER_URL": f"redis://127.0.0.1:{port}/0"}
    with Model() as model, Installation(tmp_path, CIVI_LLM_BASE_URL=model.url, **team) as civi:
        redis = civi.start_redis(port)
        doomed, survivor = civi.start("worker"), civi.start("worker")
        wait_until(lambda: "Waiting for work" in doomed.log() and "Waiting for work" in survivor.log())
        civi.python(f"{RELEASE}\n{QUEUE % 'vendor/first'}")
        wait_until(lambda: civi.query("SELECT count(DISTINCT lease) FROM civi_task WHERE lease <> ''") == [(2,)])
        wait_until(lambda: len(model.asked) > 10)

        doomed.kill()
        redis.kill()
        model.go.set()
        wait_for_answers(civi, QUESTIONS)
        # Only what the killed worker had sent and not yet stored is asked again.
        assert model.repeated() <= 2 * IN_FLIGHT

        civi.python(QUEUE % "vendor/second")
        wait_for_answers(civi, 2 * QUESTIONS)
        assert "goes on without it" in survivor.log()

        civi.start_redis(port)
        with Redis("127.0.0.1", port) as broker:
            wait_until(lambda: any(client["cmd"] == "brpop" for client in broker.client_list()))
        survivor.send_signal(signal.SIGTERM)
        assert survivor.wait(30) == 0


FREEZE_WHILE_SAVING = """
import os, signal
from civi.jobs.drain import Drain
from civi.jobs.handlers import HANDLERS
from civi.models import Job
for handler in HANDLERS.values():
    def save(self, finished, usual=handler.save, once=[os.getpid()]):
        usual(self, finished)
        if once:
            Job.objects.update(concurrency=self.job.concurrency)  # Locks the job's row too.
            print("Freezing", flush=True)
            os.kill(once.pop(), signal.SIGSTOP)
    handler.save = save
Drain().run()
"""


@needs_postgres
def test_a_worker_frozen_in_a_transaction_stalls_nothing_for_long_and_stores_nothing_twice(
    tmp_path, new_postgres_database
):
    url = new_postgres_database()
    with Model() as model, Installation(tmp_path, CIVI_LLM_BASE_URL=model.url, DATABASE_URL=url) as civi:
        model.go.set()
        civi.run("migrate")
        civi.python(f"{RELEASE}\n{QUEUE % 'vendor/model'}")
        frozen = civi.start("shell", "--no-imports", "-c", FREEZE_WHILE_SAVING)
        wait_until(lambda: "Freezing" in frozen.log())
        civi.serve()
        wait_for_answers(civi, QUESTIONS)
        frozen.send_signal(signal.SIGCONT)
        assert frozen.wait(30) == 0, frozen.log()
        wait_for_answers(civi, QUESTIONS)
