"""How far a job is, counted from its tasks."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count

from civi.models import Job, Task


@dataclass(frozen=True)
class Progress:
    job: Job
    done: int
    failed: int
    pending: int

    @property
    def total(self) -> int:
        return self.done + self.failed + self.pending

    @property
    def complete(self) -> bool:
        return self.done == self.total


def with_progress(jobs: Iterable[Job]) -> list[Progress]:
    jobs = list(jobs)
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for job_id, state, count in Task.objects.filter(job__in=jobs).values_list("job", "state").annotate(Count("pk")):
        counts[job_id][state] = count
    return [Progress(job, counts[job.pk]["done"], counts[job.pk]["failed"], counts[job.pk]["pending"]) for job in jobs]
