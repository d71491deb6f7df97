"""Opening, renaming and removing a baseline."""

from django.db import transaction

from casework.baseline.assigning import draw_cases
from casework.models import CaseBaseline, CaseRelease
from civi.audit import record
from civi.errors import Refused
from civi.models import Member, Study
from civi.participants import delete_baseline, write_first_briefing
from civi.text import counted


def _check_name(release: CaseRelease, name: str) -> None:
    Study.lock(release.study_id)
    if release.baselines.filter(name=name).exists():
        raise Refused(f"Release {release.name} already has a baseline named “{name}”.")


@transaction.atomic
def create_case_baseline(
    *,
    release: CaseRelease,
    name: str,
    size: int,
    cases_each: int | None = None,
    kind: str = "office",
    seed: int = 0,
    by: Member | None,
) -> CaseBaseline:
    """Draws `size` of the release's cases that have a key. Each person is given `cases_each`, by default all."""
    _check_name(release, name)
    cases = list(release.cases.filter(kind=kind, key__isnull=False).only("code", "family"))
    if not 1 <= size <= len(cases):
        there = counted(len(cases), f"{kind} case")
        raise Refused(f"Release {release.name} has {there} that can be graded, so {size:,} cannot be drawn.")
    if not 1 <= (cases_each := cases_each or size) <= size:
        raise Refused(f"A person can be given at most the {counted(size, 'case')} drawn.")
    drawn = [case.pk for case in draw_cases(cases, size, seed)]
    baseline = release.baselines.create(
        name=name, kind=kind, seed=seed, case_ids=drawn, cases_each=cases_each, created_by=by
    )
    write_first_briefing(baseline=baseline, by=by)
    summary = f"Opened the baseline “{name}” on {counted(size, 'case')} of release {release.name}, with seed {seed}"
    record(release.study, by, "baseline.created", summary)
    return baseline


@transaction.atomic
def rename_case_baseline(*, baseline: CaseBaseline, name: str, by: Member | None) -> None:
    if name != baseline.name:
        _check_name(baseline.release, name)
        record(baseline.study, by, "baseline.renamed", f"Renamed the baseline “{baseline.name}” to “{name}”")
        baseline.name = name
        baseline.save(update_fields=["name"])


@transaction.atomic
def remove_case_baseline(*, baseline: CaseBaseline, by: Member | None) -> None:
    """Deletes it with its participants and all their work."""
    Study.lock(baseline.study.pk)
    if baseline.is_open and baseline.participants.filter(consented_at__isnull=False, withdrawn_at=None).exists():
        raise Refused("People are taking this baseline. Close it first.")
    for participant in baseline.participants.all():
        participant.delete_work()
    delete_baseline(baseline)
    summary = f"Removed the baseline “{baseline.name}” of release {baseline.release.name}"
    record(baseline.study, by, "baseline.removed", summary)
