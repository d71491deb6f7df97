"""Starting ARISE over agentic runs."""

from collections.abc import Sequence
from typing import Unpack

from django.db import transaction
from django.db.models import QuerySet

from civi.errors import Refused
from civi.jobs.control import Limits
from civi.models import Job, Member
from civi.text import counted
from evaluation.models import Run
from evaluation.running.agents import check_agent
from evaluation.running.queueing import diagnosable_failures, open_job, queue_diagnosis, unretried_failures
from evaluation.running.searching import check_search
from validation.models import Release


def agentic_runs(release: Release) -> QuerySet[Run]:
    return release.runs.filter(condition=Run.Condition.AGENTIC, parent=None).order_by("pk")


def start_diagnosis(
    *, runs: Sequence[Run], by: Member | None, retry_control: bool = False, **limits: Unpack[Limits]
) -> Job:
    """`retry_control` also asks each failure again unchanged, to show how many turn right by chance."""
    if not runs:
        raise Refused("There is no agentic run to diagnose. Evaluate a model with search first.")
    for run in runs:
        retries = retry_control and unretried_failures(run).exists()
        if retries:
            check_search(run.search, run.release)
        if retries or diagnosable_failures(run).exists():
            for model in filter(None, [run.model, run.wanted_extractor]):
                check_agent(model)
    with transaction.atomic():
        job = open_job(
            runs,
            "diagnose",
            f"Diagnose the failures of {runs[0].model if len(runs) == 1 else counted(len(runs), 'run')}",
            by,
            limits,
            diagnose=True,
            retry_control=retry_control,
        )
        queue_diagnosis(job, runs)
    return job
