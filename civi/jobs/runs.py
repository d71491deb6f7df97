"""Actions on a job that works for models' runs. Its option `runs` lists their ids, which are its tasks' parts."""

from collections.abc import Collection

from django.db import transaction
from django.utils import timezone

from civi.audit import record
from civi.errors import Refused
from civi.jobs.control import resume
from civi.models import Job, Member, Task


def count_earlier_spending(job: Job, *, stored: float, kinds: Collection[str]) -> None:
    """Make the cap one on all that its runs cost, whichever jobs of these kinds paid.

    `stored`, the cost of their finished work, leaves out the calls of unfinished work, and a job that had other runs
    too cannot be split. So the larger of the two sums is the nearer.
    """
    others = job.study.jobs.filter(kind__in=kinds).exclude(pk=job.pk).values_list("options", "spent")
    by_jobs = sum(spent for options, spent in others if set(options["runs"]) <= set(job.options["runs"]))
    job.spent_before = round(max(stored - job.spent, by_jobs), 9)
    job.save(update_fields=["spent_before"])


@transaction.atomic
def go_on_without(
    *, job: Job, model: str, runs: Collection[int], other_parts: Collection[int] = (), by: Member | None
) -> None:
    """The unfinished tasks of a model's runs move to a cancelled job, where a later one finds their progress."""
    job = Job.objects.select_for_update().get(pk=job.pk)
    if not set() < set(runs) < set(job.options["runs"]):
        raise Refused("That is not one of several models in this job. To stop its only model, cancel the job.")
    aside = Job.objects.create(
        study=job.study,
        kind=job.kind,
        label=f"{model}, left out of “{job.label}”",
        options=job.options | {"runs": sorted(runs)},
        state=Job.State.CANCELLED,
        concurrency=job.concurrency,
        max_cost=job.max_cost,
        spent_before=job.spent_before + job.spent,
        created_by=by,
        finished_at=timezone.now(),
    )
    job.tasks.filter(part__in=[*runs, *other_parts]).exclude(state=Task.State.DONE).update(job=aside)
    job.options["runs"] = [pk for pk in job.options["runs"] if pk not in runs]
    job.label += f", without {model}"
    job.save(update_fields=["options", "label"])
    record(job.study, by, "job.model_left_out", f"Left {model} out of job {job.pk}")
    resume(job=job, by=by, max_cost=job.max_cost)
