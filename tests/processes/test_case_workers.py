"""Office cases on real workers, in the real sandbox."""

import json
import secrets
import threading

import pytest

from tests.casework.factories import REFERENCE
from tests.casework.running.scripted import bash, finalize, in_turn
from tests.casework.sandboxes import needs_bubblewrap, processes_with
from tests.programs import Installation, free_port, needs_postgres, needs_redis, wait_until
from tests.standins.services import OpenRouter, reply

pytestmark = [pytest.mark.integration, needs_bubblewrap]

START = """
from casework.running.planning import Plan, start_runs
from tests.casework.factories import make_packet, release_cases
from tests.factories import make_study
release = release_cases(make_study(), [make_packet(f"case-{number}") for number in range(%d)])
start_runs(plan=Plan(release, %r), by=None, concurrency=2)
"""
STEER = "from civi.jobs import control; from civi.models import Job; control.%s(job=Job.objects.get(), by=None%s)"
STATUSES = """
SELECT run.model, grade.status, count(*) FROM casework_grade AS grade
JOIN casework_submission AS submission ON submission.id = grade.submission_id
JOIN casework_caseattempt AS attempt ON attempt.id = submission.attempt_id
JOIN casework_caserun AS run ON run.id = attempt.run_id GROUP BY 1, 2
"""


def from_its_own_file(request):
    return finalize(**REFERENCE | {"amount": json.loads(request.tool_replies[-1])})


def wait_until_finished(civi):
    wait_until(lambda: civi.query("SELECT state FROM civi_job") == [("finished",)])


def test_a_pause_a_cancel_and_kill_9_leave_nothing_behind(tmp_path):
    marker = f"600.{secrets.randbelow(10**9):09}"
    script = in_turn(bash("echo 1250 > sum"), bash(f"touch half-done; setsid sleep {marker} & sleep {marker}"))
    (tmp_path / "tmp").mkdir()
    with OpenRouter(script) as model:
        with Installation(tmp_path, CIVI_LLM_BASE_URL=model.url, TMPDIR=str(tmp_path / "tmp")) as civi:
            server = civi.serve()
            civi.python(START % (1, ["vendor/model"]))
            for stop in ("pause", "cancel"):
                wait_until(lambda: processes_with(marker))
                civi.python(STEER % (stop, ""))
                wait_until(lambda: not processes_with(marker), seconds=10)
                civi.python(STEER % ("resume", ", max_cost=None"))
            wait_until(lambda: processes_with(marker))
            server.kill()
            wait_until(lambda: not processes_with(marker), seconds=10)
            assert civi.query("SELECT count(*) FROM casework_step") == [(4,)]
        assert [request.method for request in model.requests].count("POST") == 2
    assert not list((tmp_path / "tmp").iterdir())


@needs_postgres
@needs_redis
def test_planted_outcomes_come_back_from_two_workers_of_which_one_is_killed(tmp_path, new_postgres_database):
    port, go, waiting = free_port(), threading.Event(), []
    team = {"DATABASE_URL": new_postgres_database(), "CELERY_BROKER_URL": f"redis://127.0.0.1:{port}/0"}

    def held_up(request):
        waiting.append(request)
        go.wait(120)
        return bash("cat sum")

    scripts = {
        "vendor/right": in_turn(bash("echo $((1500 - 250)) > sum"), held_up, from_its_own_file),
        "vendor/wrong": in_turn(bash("echo 1500 > sum"), held_up, from_its_own_file),
        "vendor/idle": in_turn(reply("I give up.")),
    }
    with (
        OpenRouter(lambda request: scripts[request.body["model"]](request)) as model,
        Installation(tmp_path, CIVI_LLM_BASE_URL=model.url, **team) as civi,
    ):
        civi.start_redis(port)
        doomed, survivor = civi.start("worker"), civi.start("worker")
        wait_until(lambda: "Waiting for work" in doomed.log() and "Waiting for work" in survivor.log())
        civi.python(START % (4, list(scripts)))
        wait_until(lambda: len(waiting) == 4)
        doomed.kill()
        go.set()
        wait_until_finished(civi)
        assert set(civi.query(STATUSES)) == {
            ("vendor/right", "passed", 4),
            ("vendor/wrong", "failed", 4),
            ("vendor/idle", "incomplete", 4),
        }
        # Only the two calls that the killed worker was waiting for are made again.
        assert [request.method for request in model.requests].count("POST") == 8 * 3 + 4 + 2
