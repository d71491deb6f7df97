"""Fetching the questions' pages again, on demand or on a schedule. `validation.drift` reads what comes back."""

from collections.abc import Callable
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from civi.audit import record
from civi.errors import Refused
from civi.jobs.control import start_job
from civi.models import Job, Member, Role, Study, Task
from civi.text import counted
from curation.fetching import CONCURRENCY, FetchPages
from curation.models import Page
from curation.site_queue import interleaved
from validation.models import RecheckSchedule
from validation.outcomes import current_questions

INTERVALS = {0: "Never", 1: "Every day", 7: "Every week", 30: "Every 30 days", 90: "Every 90 days"}
on_due: list[Callable[[Study], None]] = []
"""Called in the transaction in which a study's schedule fires."""


class RecheckPages(FetchPages):
    kind = "recheck"
    role = Role.RESEARCHER

    @classmethod
    def results_url(cls, job: Job) -> str:
        return job.study.url("releases:sources")


def source_pages(study: Study) -> QuerySet[Page]:
    return study.pages.filter(pk__in=current_questions(study).values("page"))


def unreachable_pages(study: Study) -> QuerySet[Page]:
    return source_pages(study).exclude(problem="")


def is_rechecking(study: Study) -> bool:
    running = study.jobs.filter(kind=RecheckPages.kind, state=Job.State.RUNNING)
    return Task.objects.filter(job__in=running, state=Task.State.PENDING).exists()


@transaction.atomic
def start_recheck(*, study: Study, by: Member | None, foreground: bool = False) -> Job:
    _refuse_demo(study)
    Study.lock(study.pk)
    work = [(0, pk) for pk in interleaved(source_pages(study).order_by("pk").values_list("pk", "url"))]
    if not work:
        raise Refused("There is nothing to re-check: the study has no questions yet.")
    running = study.jobs.filter(kind=RecheckPages.kind, state=Job.State.RUNNING).first()
    if running and not foreground:
        return running
    return start_job(
        study=study,
        kind=RecheckPages.kind,
        label=f"Re-check {counted(len(work), 'source')}",
        # Each re-check is a job of its own, or one dead link would keep the first open for ever.
        options={"asked_at": timezone.now().isoformat()},
        work=work,
        by=by,
        concurrency=CONCURRENCY,
        foreground=foreground,
    )


@transaction.atomic
def set_schedule(*, study: Study, every_days: int, by: Member | None) -> None:
    """0 days means never."""
    _refuse_demo(study)
    schedule = RecheckSchedule.objects.filter(study=study)
    if every_days == (schedule.values_list("every_days", flat=True).first() or 0):
        return
    if every_days:
        due_at = timezone.now() + timedelta(days=every_days)
        RecheckSchedule.objects.update_or_create(study=study, defaults={"every_days": every_days, "due_at": due_at})
    else:
        schedule.delete()
    record(study, by, "recheck.scheduled", f"Set sources to be re-checked: {INTERVALS[every_days].lower()}")


def recheck_what_is_due() -> None:
    now = timezone.now()
    due = RecheckSchedule.objects.filter(due_at__lte=now, study__is_demo=False)
    for schedule in due.select_related("study"):
        with transaction.atomic():
            # Of several workers, only the one whose update finds the old time starts the job.
            unclaimed = RecheckSchedule.objects.filter(pk=schedule.pk, due_at=schedule.due_at)
            claimed = unclaimed.update(due_at=now + timedelta(days=schedule.every_days))
            if claimed and source_pages(schedule.study).exists():
                start_recheck(study=schedule.study, by=None)
                for hook in on_due:
                    hook(schedule.study)


def _refuse_demo(study: Study) -> None:
    if study.is_demo:
        raise Refused("The demo’s addresses are made up, so its sources cannot be re-checked.")
