"""The paper's whole evaluation inside `civi serve`, while a validator works in a real browser.

10 models × 3 conditions × 4,097 questions, at 200 ms a model call and 64 in flight, take about ten minutes.
"""

from benchmarks import harness  # isort: skip

import time

from django.conf import settings
from django.db import connection

from benchmarks.standin import services
from benchmarks.studies import add_questions
from benchmarks.workbench import judge
from civi.models import Job, Member
from evaluation.models import Trace
from evaluation.running.planning import CONDITIONS, Plan, start_evaluation
from tests import factories
from validation.judging.assigning import sync_assignments
from validation.releases.freezing import freeze_release

QUESTIONS, MODELS = 4_097, 10


def judge_until_finished(job: Job, validator: Member, server: harness.Server) -> list[float]:
    """Returns the server's memory at each question."""
    memory = []

    def is_running(_: int) -> bool:
        memory.append(harness.memory_mb(server.pid))
        return Job.objects.filter(pk=job.pk, state=Job.State.RUNNING).exists()

    judge(validator, server, is_running)
    return memory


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
        memory = judge_until_finished(job, validator, server)
        harness.show("Answering", time.perf_counter() - started, "s")
    harness.show("Answers stored with their traces", Trace.objects.count(), "", at_least=QUESTIONS * MODELS * 3)
    harness.show("Memory, a fifth of the way", memory[len(memory) // 5], "MB")
    harness.show("Memory at the end", memory[-1], "MB")
    harness.show("Memory at most", max(memory), "MB", at_most=400)
    if connection.vendor == "sqlite":
        harness.show("Database", sum(file.stat().st_size for file in harness.DATA_DIR.glob("civi.*")) / 1e6, "MB")


if __name__ == "__main__":
    main()
