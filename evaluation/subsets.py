"""Seeded subsets of a release, proportional to its cells."""

from collections import defaultdict

from django.db import transaction

from civi.audit import record
from civi.errors import Refused
from civi.models import Member
from civi.statistics.sampling import stratified_sample
from civi.text import counted
from evaluation.models import Subset
from validation.models import Release


def sample_questions(release: Release, size: int, seed: int) -> list[int]:
    """Ordered by names, not by database ids, so the same release gives the same draw anywhere."""
    if not 1 <= size <= release.size:
        raise Refused(f"A subset of release {release.name} can hold from 1 to {release.size:,} questions.")
    cell = ("question__cell__country__key", "question__cell__level", "question__cell__division")
    strata: dict[str, list[int]] = defaultdict(list)
    for *place, _, _, pk in sorted(release.items.values_list(*cell, "jurisdiction_name", "question__code", "question")):
        strata["/".join(place)].append(pk)
    return stratified_sample(strata, size, seed=seed)


@transaction.atomic
def draw_subset(*, release: Release, size: int, seed: int = 0, name: str = "", by: Member | None) -> Subset:
    """Drawing the same subset again returns the first."""
    name = name.strip() or f"{counted(size, 'question')}, seed {seed}"
    if existing := release.subsets.filter(name=name).first():
        if (existing.size, existing.seed) != (size, seed):
            raise Refused(f"Release {release.name} already has another subset named “{name}”.")
        return existing
    chosen = sample_questions(release, size, seed)
    subset = Subset.objects.create(release=release, name=name, size=size, seed=seed)
    subset.questions.set(chosen)
    record(release.study, by, "subset.drawn", f"Drew the subset “{name}” from release {release.name}")
    return subset


def find_subset(release: Release, name: str) -> Subset:
    """By its name. A bare number draws that many questions with seed 0."""
    if subset := release.subsets.filter(name=name).first():
        return subset
    if name.isdecimal():
        return draw_subset(release=release, size=int(name), by=None)
    known = "".join(f"“{subset.name}”, " for subset in release.subsets.order_by("pk"))
    raise Refused(f"There is no subset named “{name}”. Give {known}{known and 'or '}a number of questions to draw.")
