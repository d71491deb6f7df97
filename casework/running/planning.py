"""From a researcher's choices to runs of cases, and to the job that works them."""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import product
from typing import Any, Unpack

from django.db import transaction
from django.db.models import Q, Sum
from django.utils import timezone

from casework.grading.grades import needing_grades
from casework.grading.tasks import queue_grading
from casework.models import Case, CaseAttempt, CaseRelease, CaseRun, Submission
from casework.receipts import digest_of
from casework.running.agents import BUILTIN_AGENTS, agent_for
from casework.running.episode import HARNESS_VERSION
from casework.running.settings import RunSettings
from casework.running.tasks import HANDLERS, JOB_KINDS, environment_of
from civi.audit import record
from civi.errors import Refused
from civi.jobs import control
from civi.jobs import runs as run_jobs
from civi.jobs.control import Limits
from civi.models import Job, Member, Task
from civi.text import counted

CONCURRENCY = 8
_MOST_RUNS = 500
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Plan:
    release: CaseRelease
    models: Sequence[str]
    kind: str = ""
    """Empty for every kind that the release has."""
    memory: str = "none"
    repeats: int = 1
    settings: RunSettings = field(default_factory=RunSettings)

    def __post_init__(self) -> None:
        object.__setattr__(self, "models", list(dict.fromkeys(filter(None, map(str.strip, self.models)))))

    def run_fields(self) -> list[dict[str, Any]]:
        """The fields of each of its runs. A built-in agent is left out of the kinds that it does not know."""
        kinds = sorted(set(self.release.cases.values_list("kind", flat=True)), reverse=True)
        if self.kind and self.kind not in kinds:
            raise Refused(f"The release {self.release.name} has no case of the kind {self.kind}.")
        if not 1 <= len(self.models) * self.repeats <= _MOST_RUNS:
            raise Refused(f"Choose at least one model. One job can hold {_MOST_RUNS} runs: models × repeats.")
        if any(len(name) > _LONGEST_NAME or not name.isprintable() for name in self.models):
            raise Refused(f"A model’s name is one line of at most {_LONGEST_NAME} characters.")
        kinds = [self.kind] if self.kind else kinds
        shared = {"memory": self.memory, "settings": asdict(self.settings)}
        runs = [
            {"model": model, "kind": kind, "repeat": repeat, **shared}
            for repeat, model, kind in product(range(1, self.repeats + 1), self.models, kinds)
            if model not in BUILTIN_AGENTS or kind in BUILTIN_AGENTS[model].kinds
        ]
        if idle := [model for model in self.models if all(run["model"] != model for run in runs)]:
            raise Refused(f"{idle[0]} works only on {' and '.join(BUILTIN_AGENTS[idle[0]].kinds)} cases.")
        return [run | {"fingerprint": digest_of([HARNESS_VERSION, run])} for run in runs]

    def check(self) -> None:
        """Refuses what could not run, a missing key or sandbox included, without calling a model."""
        kinds = {run["kind"] for run in self.run_fields()}
        for model in self.models:
            agent_for(model, minutes=self.settings.minutes).close()
        for kind in sorted(kinds):
            environment_of(kind).check(memory=self.memory)


def start_runs(*, plan: Plan, by: Member | None, **limits: Unpack[Limits]) -> tuple[Job, list[CaseRun]]:
    """A finished attempt is never made again, so the same plan resumes."""
    plan.check()
    release = plan.release
    with transaction.atomic():
        release.study.lock(release.study_id)
        runs = [
            release.runs.get_or_create(fingerprint=fields["fingerprint"], defaults=fields | {"created_by": by})[0]
            for fields in plan.run_fields()
        ]
        models = plan.models[0] if len(plan.models) == 1 else counted(len(plan.models), "model")
        job = control.start_job(
            study=release.study,
            kind=HANDLERS[runs[0].kind].kind,
            label=f"Run {models} on the cases of {release.name}",
            options={"runs": sorted(run.pk for run in runs)},
            work=[],
            by=by,
            **Limits(concurrency=CONCURRENCY) | limits,
        )
        control.retry_failed(job)
        if not limits.get("cap_from_now"):
            _count_earlier_spending(job, runs)
        _queue(job, runs)
    return job, runs


@transaction.atomic
def remove_empty_run(*, run: CaseRun, by: Member | None) -> None:
    """Delete a run that has no results.

    For a mistyped model, which would otherwise stand in every list with nothing scored.
    """
    tasks = Task.objects.filter(kind=HANDLERS[run.kind].kind, part=run.pk).exclude(state=Task.State.DONE)
    if tasks.filter(Q(job__state=Job.State.RUNNING) | ~Q(lease="") & Q(available_at__gt=timezone.now())).exists():
        raise Refused("A job is working on this run. Pause it first.")
    if run.attempts.filter(Q(steps__isnull=False) | Q(finished_at__isnull=False)).exists():
        raise Refused("This run has recorded work, which is kept for good. You can hide it from the results.")
    control.drop_tasks(study=run.release.study, tasks=tasks)
    record(run.release.study, by, "case_run.removed", f"Removed a run of {run.model}, which had recorded nothing")
    run.attempts.all().delete()
    run.delete()


def _count_earlier_spending(job: Job, runs: Sequence[CaseRun]) -> None:
    stored = CaseAttempt.objects.filter(run__in=runs).aggregate(cost=Sum("cost"))["cost"] or 0
    run_jobs.count_earlier_spending(job, stored=stored, kinds=JOB_KINDS)


def _queue(job: Job, runs: Sequence[CaseRun]) -> None:
    """Case by case in a shuffled order, so that at a cap the runs have the same cases, and not only the first few."""
    for run in runs:
        cases = run.cases().exclude(pk__in=run.attempts.values("case")).values_list("pk", flat=True)
        CaseAttempt.objects.bulk_create([CaseAttempt(run=run, case_id=case) for case in cases], 500)
    for kind in Case.Kind:
        unfinished = CaseAttempt.objects.filter(run__in=runs, run__kind=kind, finished_at=None)
        rows = sorted(
            unfinished.values_list("case", "run", "pk"), key=lambda row: (random.Random(row[0]).random(), row)
        )
        control.add_tasks(job=job, kind=HANDLERS[kind].kind, work=[row[1:] for row in rows])
    ungraded = needing_grades(Submission.objects.filter(attempt__run__in=runs))
    queue_grading(job=job, submissions=ungraded.values_list("pk", flat=True))
