"""The paper's whole evaluation inside `civi serve`, while a validator works.

10 models × 3 conditions × 4,097 questions, at 200 ms a model call and 64 in flight, take about ten minutes.
"""

from benchmarks import harness  # isort: skip

import json
import time
from statistics import median
from urllib.parse import urlencode

from django.conf import settings
from django.db import connection

from benchmarks.standin import services
from benchmarks.studies import add_questions
from civi.models import Job, Member
from evaluation.models import Trace
from evaluation.running.planning import CONDITIONS, Plan, start_evaluation
from tests import factories
from validation.judging.assigning import sync_assignments
from validation.models import Assignment
from validation.releases.freezing import freeze_release

QUESTIONS, MODELS, TOKEN = 4_097, 10, "t" * 32


def judge_until_finished(job: Job, validator: Member, server: harness.Server) -> tuple[list[float], list[float]]:
    """Milliseconds of each save-and-next, at two a second, and the server's memory every ten seconds."""
    web, saves, memory = server.connect(), [], []
    body = urlencode({"action": "save", "validator": validator.pk, "version": 0, "seconds": 20})
    headers = {
        "Cookie": f"sessionid={harness.session_of(validator)}; csrftoken={TOKEN}",
        "X-CSRFToken": TOKEN,
        "Accept": "application/json",
        "Content-Type": "application/x-www-form-urlencoded",
    }
    for question in list(Assignment.objects.filter(share__validator=validator).values_list("question", flat=True)):
        if not Job.objects.filter(pk=job.pk, state=Job.State.RUNNING).exists():
            break
        started = time.perf_counter()
        web.request("POST", validator.study.url("judging:question", question), body, headers)
        assert "url" in json.load(web.getresponse())
        saves.append((time.perf_counter() - started) * 1000)
        if len(saves) % 20 == 0:
            memory.append(harness.memory_mb(server.pid))
        time.sleep(0.5)
    assert validator.verdicts.count() == len(saves)
    return saves, memory


def main() -> None:
    study, judged = factories.make_study(), factories.make_study()
    add_questions(study, QUESTIONS, validated=True)
    add_questions(judged, 4_354, validated=False)
    validator, _ = (factories.make_member(judged, "validator") for _ in range(2))
    sync_assignments(judged)
    release = freeze_release(study=study, name="v1", by=None)
    plan = Plan(release, models=[f"vendor/model-{number}" for number in range(MODELS)], conditions=list(CONDITIONS))

    with services(0.2) as environment, harness.serving(**environment) as server:
        settings.LLM_PROVIDERS = {"default": {"base_url": environment["CIVI_LLM_BASE_URL"], "api_key": "stand-in"}}
        settings.EXA_API_KEY, settings.EXA_BASE_URL = environment["EXA_API_KEY"], environment["EXA_BASE_URL"]
        started = time.perf_counter()
        job, _ = start_evaluation(plan=plan, by=None, concurrency=64)
        harness.show("Queueing the job", time.perf_counter() - started, "s")
        saves, memory = judge_until_finished(job, validator, server)
        harness.show("Answering", time.perf_counter() - started, "s")
    harness.show("Answers stored with their traces", Trace.objects.count(), "", at_least=QUESTIONS * MODELS * 3)
    harness.show("Memory, a fifth of the way", memory[len(memory) // 5], "MB")
    harness.show("Memory at the end", memory[-1], "MB")
    harness.show("Memory at most", max(memory), "MB", at_most=400)
    harness.show(f"Validator's save-and-next, median of {len(saves):,}", median(saves), "ms")
    harness.show("Validator's save-and-next, p95", harness.p95(saves), "ms", at_most=150)
    if connection.vendor == "sqlite":
        harness.show("Database", sum(file.stat().st_size for file in harness.DATA_DIR.glob("civi.*")) / 1e6, "MB")


if __name__ == "__main__":
    main()
