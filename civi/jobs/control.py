"""Starting, pausing, resuming and cancelling jobs."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypedDict

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from civi.audit import record
from civi.errors import Refused
from civi.inserting import insert_rows
from civi.jobs import leases
from civi.jobs.wakeup import wake_workers
from civi.models import Job, Member, Study, Task

MAX_CONCURRENCY = 256
BATCH = 2000


class Limits(TypedDict, total=False):
    """How a job is run: see `start_job`."""

    concurrency: int
    max_cost: float | None
    cap_from_now: bool
    foreground: bool


@transaction.atomic
def start_job(
    *,
    study: Study,
    kind: str,
    label: str,
    work: Iterable[tuple[int, int]],
    by: Member | None,
    options: dict[str, Any] | None = None,
    concurrency: int = 8,
    max_cost: float | None = None,
    cap_from_now: bool = False,
    foreground: bool = False,
) -> Job:
    """Queue `work`, as (part, item) pairs. The same request again resumes its unfinished job, spending included.

    `cap_from_now` is for a cap that was chosen beside an estimate: earlier spending does not count against it.
    `foreground` keeps workers off, for a caller that will run the job with `civi.jobs.terminal`.
    """
    if not 1 <= concurrency <= MAX_CONCURRENCY:
        raise Refused(f"Concurrency must be between 1 and {MAX_CONCURRENCY}.")
    Study.lock(study.pk)
    options = options or {}
    unfinished = Task.objects.exclude(state=Task.State.DONE).values("job")
    earlier = study.jobs.filter(kind=kind, pk__in=unfinished).exclude(state=Job.State.CANCELLED).order_by("-pk")
    job = next((job for job in earlier if job.options == options), None)
    if job is None:
        job = Job(study=study, kind=kind, options=options, created_by=by)
    record(study, by, "job.started", f"{'Resumed' if job.pk else 'Started'}: {label}")
    job.label, job.concurrency, job.spent_before = label, concurrency, 0
    job.max_cost = job.spent + max_cost if cap_from_now and max_cost is not None else max_cost
    job.state, job.message, job.subject, job.finished_at = Job.State.RUNNING, "", "", None
    job.held_until = timezone.now() + leases.LEASE if foreground else None
    job.save(update_fields=[*_LIMITS, "label", "state", "message", "subject", "finished_at"] if job.pk else None)
    add_tasks(job=job, kind=kind, work=work)
    if not foreground:
        transaction.on_commit(wake_workers)
    return job


_LIMITS = ["concurrency", "max_cost", "spent_before", "held_until"]


def add_tasks(*, job: Job, kind: str, work: Iterable[tuple[int, int]]) -> None:
    """Queue `work`. A task that another job left unfinished moves here with its progress, and is paid for once."""
    now, remaining = timezone.now(), iter(work)
    # Read before `work` is, so that a task that finishes meanwhile is not queued again.
    unfinished = Task.objects.filter(job__study=job.study_id, kind=kind).exclude(state=Task.State.DONE)
    existing = {(part, item): pk for pk, part, item in unfinished.values_list("pk", "part", "item").iterator()}
    with _closing_emptied_jobs(job.study, f"Its work went on in “{job.label}”."):
        while batch := dict.fromkeys(islice(remaining, BATCH)):
            adopted = Task.objects.filter(pk__in=[existing[key] for key in batch if key in existing])
            adopted.update(job=job)
            adopted.filter(lease="").exclude(state=Task.State.DONE).update(
                state=Task.State.PENDING, attempts=0, available_at=now
            )
            new = (key for key in batch if key not in existing)
            rows = ({"job_id": job.pk, "kind": kind, "part": part, "item": item} for part, item in new)
            insert_rows(Task, ["job_id", "kind", "part", "item"], rows)


def drop_tasks(*, study: Study, tasks: QuerySet[Task]) -> None:
    """Delete those of `tasks` that are unfinished."""
    with _closing_emptied_jobs(study, "What was left of its work is no longer needed."):
        tasks.exclude(state=Task.State.DONE).delete()


@contextmanager
def _closing_emptied_jobs(study: Study, why: str) -> Iterator[None]:
    """A paused job that loses its last unfinished task would otherwise wait for ever."""
    unfinished = Exists(Task.objects.filter(job=OuterRef("pk"), state__in=[Task.State.PENDING, Task.State.FAILED]))
    paused = list(study.jobs.filter(unfinished, state=Job.State.PAUSED).values_list("pk", flat=True))
    yield
    emptied = Job.objects.filter(~unfinished, pk__in=paused)
    emptied.update(state=Job.State.CANCELLED, message=why, subject="", finished_at=timezone.now())


@transaction.atomic
def pause(*, job: Job, by: Member | None, why: str = "", subject: str = "") -> bool:
    """Pause the job, and return whether it was running."""
    running = Job.objects.filter(pk=job.pk, state=Job.State.RUNNING)
    paused = running.update(state=Job.State.PAUSED, message=why, subject=subject)
    if paused:
        record(job.study, by, "job.paused", f"Paused: {job.label}. {why}".strip())
    return bool(paused)


@transaction.atomic
def cancel(*, job: Job, by: Member | None) -> None:
    """Cancel the job. Finished work is kept."""
    open_job = Job.objects.filter(pk=job.pk).under_way()
    if open_job.update(state=Job.State.CANCELLED, message="", subject="", finished_at=timezone.now()):
        record(job.study, by, "job.cancelled", f"Cancelled: {job.label}")


def retry_failed(job: Job) -> None:
    job.tasks.filter(state=Task.State.FAILED).update(state=Task.State.PENDING, attempts=0, available_at=timezone.now())


@transaction.atomic
def resume(*, job: Job, by: Member | None, max_cost: float | None) -> None:
    """Go on with a job, and try its failed tasks again."""
    retry_failed(job)
    Job.objects.filter(pk=job.pk).update(
        state=Job.State.RUNNING, message="", subject="", finished_at=None, max_cost=max_cost
    )
    record(job.study, by, "job.resumed", f"Resumed: {job.label}", max_cost=max_cost)
    transaction.on_commit(wake_workers)
