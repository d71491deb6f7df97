"""How far each run of cases is."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count

from casework.grading.grades import latest_grades
from casework.models import CaseRun, Grade, ReleasedCase, Submission
from casework.running.settings import RunSettings
from civi.models import Job


@dataclass(frozen=True)
class Tally:
    run: CaseRun
    counts: Counter[str]
    """By status. A case that has no grade yet is unscored."""

    @property
    def notes(self) -> list[str]:
        run = self.run
        notes = ["imported"] if run.imported else RunSettings(**run.settings).notes
        notes += [f"memory {run.memory}"] * (run.memory != "none") + [f"repeat {run.repeat}"] * (run.repeat > 1)
        return [run.kind, *notes]

    @property
    def columns(self) -> list[int]:
        return [self.counts[status] for status in Grade.Status]

    def __str__(self) -> str:
        counts = (f"{self.counts[status]:,} {status.label.lower()}" for status in Grade.Status)
        return f"{', '.join([self.run.model, *self.notes])}: {', '.join(counts)}"


def runs_of(job: Job) -> list[CaseRun]:
    return list(CaseRun.objects.filter(release__study=job.study_id, pk__in=job.options["runs"]).order_by("pk"))


def tallies(runs: Sequence[CaseRun]) -> list[Tally]:
    grades = latest_grades(Submission.objects.filter(attempt__run__in=runs))
    counts: dict[int, Counter[str]] = {run.pk: Counter() for run in runs}
    for run_id, status, count in grades.values_list("submission__attempt__run", "status").annotate(Count("pk")):
        counts[run_id][status] = count
    released = ReleasedCase.objects.filter(release__in={run.release_id for run in runs})
    sizes = released.values_list("release", "case__kind").annotate(Count("pk"))
    totals = Counter({(release, kind): size for release, kind, size in sizes})
    for run in runs:
        counts[run.pk][Grade.Status.UNSCORED] += totals[run.release_id, run.kind] - counts[run.pk].total()
    return [Tally(run, counts[run.pk]) for run in runs]
