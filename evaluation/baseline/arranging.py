"""Opening a baseline on a release's questions. What follows is in `civi.participants`."""

from django.db import transaction

from civi.audit import record
from civi.errors import Refused
from civi.models import Member
from evaluation.baseline import wording
from evaluation.baseline.models import Baseline
from evaluation.subsets import draw_subset
from validation.models import Release


@transaction.atomic
def create_baseline(
    *, release: Release, name: str, size: int, seed: int = 0, information: str = "", by: Member | None
) -> Baseline:
    subset = draw_subset(release=release, size=size, seed=seed, by=by)
    if release.baselines.filter(name=name).exists():
        raise Refused(f"Release {release.name} already has a baseline named “{name}”.")
    baseline = Baseline.objects.create(release=release, subset=subset, name=name, created_by=by)
    baseline.briefings.create(
        version=1, information=information or wording.default_information(size), consent=wording.CONSENT, written_by=by
    )
    record(release.study, by, "baseline.created", f"Opened the baseline “{name}” on the subset “{subset.name}”")
    return baseline
