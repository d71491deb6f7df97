"""Which tasks a job's runs still need: replies to read, questions to answer, failures to ask again."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet, Sum
from django.utils import timezone

from civi.audit import record
from civi.errors import Refused
from civi.jobs import control
from civi.jobs import runs as run_jobs
from civi.jobs.control import Limits
from civi.models import Job, Member, Task
from evaluation.agent.settings import Settings
from evaluation.models import Answer, Run
from evaluation.running.identity import find_or_create_run
from evaluation.running.judges import ungraded_replies
from evaluation.running.rescoring import unread_replies

KINDS = ("answer", "diagnose", "extract", "judge", "grade-reply")
BLOCK = 50
CONCURRENCY = 16


def runs_of(job: Job) -> list[Run]:
    runs = Run.objects.filter(release__study=job.study_id, pk__in=job.options.get("runs", []))
    return list(runs.select_related("release", "subset").order_by("pk"))


def open_job(runs: Sequence[Run], kind: str, label: str, by: Member | None, limits: Limits, **steps: Any) -> Job:
    """A job for these runs, with no new task yet. If it is an earlier one, its failed tasks get another chance."""
    options = {"runs": sorted(run.pk for run in runs)} | {name: asked for name, asked in steps.items() if asked}
    limits = Limits(concurrency=CONCURRENCY) | limits
    job = control.start_job(
        study=runs[0].release.study, kind=kind, label=label, options=options, work=[], by=by, **limits
    )
    control.retry_failed(job)
    return job


def count_earlier_spending(job: Job, runs: Sequence[Run]) -> None:
    stored = Answer.objects.filter(Q(run__in=runs) | Q(run__parent__in=runs)).aggregate(cost=Sum("cost"))["cost"] or 0
    run_jobs.count_earlier_spending(job, stored=stored, kinds=KINDS)


def last_job_of(run: Run) -> Job | None:
    """The latest job that was to answer the run's questions."""
    jobs = run.release.study.jobs.filter(kind="answer").order_by("-pk")
    return next((job for job in jobs if run.pk in job.options.get("runs", [])), None)


def diagnosable_failures(run: Run) -> QuerySet[Answer]:
    """A model is not blamed for a page that is missing, or that no longer holds the answer."""
    failures = run.answers.filter(correct=False, diagnosis=None, question__snapshot__isnull=False)
    return failures.exclude(question__quotes_found=False)


def unretried_failures(run: Run) -> QuerySet[Answer]:
    """A run that was imported, or made with an earlier prompt, cannot be run again unchanged."""
    if not run.can_be_added_to:
        return Answer.objects.none()
    retried = Answer.objects.filter(run__in=run.children.filter(condition=run.condition)).values("question")
    return run.answers.filter(correct=False).exclude(question__in=retried)


def queue_unanswered(job: Job, runs: Sequence[Run]) -> None:
    """A run that is changing its judge waits for that, since its former judge may be gone."""
    ready = [run for run in runs if not run.next_judge]
    waiting = {run.pk: run.questions().exclude(pk__in=run.answers.values("question")) for run in ready}
    _queue(job, "answer", _in_turns({pk: questions.values_list("pk", flat=True) for pk, questions in waiting.items()}))


def queue_unread(job: Job, runs: Sequence[Run]) -> None:
    _queue(job, "extract", (pair for run in runs for pair in unread_replies(run).values_list("run", "pk")))


def queue_ungraded(job: Job, runs: Sequence[Run]) -> None:
    """Replies that were imported without a grade wait while their run is changing its judge."""
    if job.kind == "judge" and (imported := [run for run in runs if run.imported and not run.next_judge]):
        _queue(job, "grade-reply", (pair for run in imported for pair in run.ungraded.values_list("run", "pk")))
    if judged := [run for run in runs if run.judge]:
        _queue(job, "judge", (pair for run in judged for pair in ungraded_replies(run).values_list("run", "pk")))


def queue_diagnosis(job: Job, runs: Sequence[Run]) -> None:
    """The job's `asked_instead` says, by run, whom to ask in place of an imported run's model."""
    steps = [("diagnose", diagnosable_failures)]
    if job.options.get("retry_control"):
        steps.append(("answer", unretried_failures))
    for kind, failures_of in steps:
        work = {}
        for run in runs:
            if not run.may_search or run.next_judge:
                continue
            if (failures := failures_of(run)).exists():
                asked = job.options.get("asked_instead", {}).get(str(run.pk), {"model": run.model, "agent": run.agent})
                child = find_or_create_run(
                    release=run.release,
                    condition=Run.Condition.INJECTION if kind == "diagnose" else run.condition,
                    settings=Settings(**run.settings),
                    search=run.search,
                    repeat=run.repeat,
                    label=run.label,
                    parent=run,
                    by=job.created_by,
                    **asked,
                )
                work[child.pk] = failures.values_list("question", flat=True)
        _queue(job, kind, _in_turns(work))


def _in_turns(questions_by_run: Mapping[int, Iterable[int]]) -> Iterator[tuple[int, int]]:
    """Every run gets one question first, so that a bad model shows at once, and then a block at a time.

    The order is shuffled, so that accuracy so far, or at a cap, is not that of the first few cells.
    """
    queues = {run: sorted(questions) for run, questions in questions_by_run.items()}
    for questions in queues.values():
        random.Random(0).shuffle(questions)
    longest = max(map(len, queues.values()), default=0)
    for start, end in pairwise([0, *range(1, longest + BLOCK, BLOCK)]):
        for run, questions in queues.items():
            yield from ((run, question) for question in questions[start:end])


def _queue(job: Job, kind: str, work: Iterable[tuple[int, int]]) -> None:
    # What has failed in this job waits for a person: queueing it again would never end.
    failed = set(job.tasks.filter(kind=kind, state=Task.State.FAILED).values_list("part", "item"))
    control.add_tasks(job=job, kind=kind, work=(pair for pair in work if pair not in failed))


def go_on_without(*, job: Job, model: str, by: Member | None) -> None:
    left_out = [run.pk for run in runs_of(job) if run.model == model]
    children = Run.objects.filter(parent__in=left_out).values_list("pk", flat=True)
    run_jobs.go_on_without(job=job, model=model, runs=left_out, other_parts=list(children), by=by)


@transaction.atomic
def remove_empty_run(*, run: Run, by: Member | None) -> None:
    """Delete a run that has no results.

    For a mistyped model, which would otherwise stand in every list with nothing scored.
    """
    tasks = Task.objects.filter(kind__in=["answer", "grade-reply"], part=run.pk).exclude(state=Task.State.DONE)
    if tasks.filter(Q(job__state=Job.State.RUNNING) | ~Q(lease="") & Q(available_at__gt=timezone.now())).exists():
        raise Refused("A job is working on this run. Pause it first.")
    if run.answers.exists():
        raise Refused("This run has answers, which are kept for good.")
    control.drop_tasks(study=run.release.study, tasks=tasks)
    record(run.release.study, by, "run.removed", f"Removed {run.title}, which had no answers")
    run.delete()
