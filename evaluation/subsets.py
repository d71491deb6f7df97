"""Seeded subsets of a release, proportional to its cells."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q

from civi.audit import record
from civi.errors import Refused
from civi.languages import language_name
from civi.models import Member, Study
from civi.statistics.sampling import stratified_sample
from civi.text import counted
from curation.geography import name_key
from curation.grid import cells_in_order
from curation.models import Cell
from evaluation.models import Subset
from validation.former_places import former_places
from validation.models import Form, Release

MAX_NAME = 120
MAX_SEED = 2**63 - 1


class CellShare(NamedTuple):
    cell: Cell
    drawn: int
    released: int


def sample_questions(release: Release, size: int, seed: int, form: str = "", *, language: str = "") -> list[int]:
    """Ordered by names, not by database ids, so the same release gives the same draw anywhere.

    Without a `form`, each form of the release has its share. `language` has no region: `fr` takes `fr-CA` too.
    """
    if form and not release.size_of(form):
        raise Refused(f"Release {release.name} has no {Form(form).label.lower()} questions to draw.")
    cell = ("question__cell__country__key", "question__cell__level", "question__cell__division")
    items = release.items.filter(question__form=form) if form else release.items
    if language:
        items = items.filter(Q(language=language) | Q(language__startswith=f"{language}-"))
        if size > (most := items.count()):
            raise Refused(
                f"Release {release.name} has {counted(most, 'question')} in {language_name(language)} to draw."
            )
    _check_size(release, size, form)
    strata: dict[str, list[int]] = defaultdict(list)
    rows = list(items.values_list(*cell, "jurisdiction_name", "question__code", "question", "question__form"))
    if former := former_places(release):
        rows = [(name_key(former[pk]["country"]), *place, former[pk]["id"], pk, of) for _, *place, _, pk, of in rows]
    for *place, _, _, pk, its_form in sorted(rows):
        strata["/".join([*place, its_form] if its_form == Form.OPEN else place)].append(pk)
    return stratified_sample(strata, size, seed=seed)


@transaction.atomic
def draw_subset(
    *, release: Release, size: int, seed: int = 0, name: str = "", form: str = "", by: Member | None
) -> Subset:
    """Drawing the same subset again returns the first."""
    name = name.strip() or _default_name(size, seed, form if len(release.forms) > 1 else "")
    # A file names a subset's form only through the name that it was given.
    form = form or next((one for one in Form.values if name == _default_name(size, seed, one)), "")
    if len(name) > MAX_NAME:
        raise Refused(f"A subset’s name can have at most {MAX_NAME} characters.")
    if abs(seed) > MAX_SEED:
        raise Refused("That seed is too large. Choose one of at most 18 digits.")
    Study.lock(release.study_id)
    if existing := release.subsets.filter(name=name).first():
        if (existing.size, existing.seed) != (size, seed) or (form and existing.forms != [form]):
            raise Refused(f"Release {release.name} already has another subset named “{name}”.")
        return existing
    chosen = sample_questions(release, size, seed, form)
    subset = Subset.objects.create(release=release, name=name, seed=seed, **subset_sizes(release, chosen))
    subset.questions.set(chosen)
    record(release.study, by, "subset.drawn", f"Drew the subset “{name}” from release {release.name}")
    return subset


def planned_subset(release: Release, size: int) -> Subset:
    """What `draw_subset` would give with seed 0. If that is new it is not stored, so planning leaves nothing behind."""
    _check_size(release, size)
    if drawn := release.subsets.filter(name=_default_name(size, 0)).first():
        return drawn
    return (
        Subset(**subset_sizes(release, sample_questions(release, size, 0))) if release.open_size else Subset(size=size)
    )


def subset_sizes(release: Release, question_ids: Collection[int]) -> dict[str, int]:
    open_ids = release.questions.filter(form=Form.OPEN).values_list("pk", flat=True) if release.open_size else ()
    return {"size": len(question_ids), "open_size": len(set(open_ids).intersection(question_ids))}


def _check_size(release: Release, size: int, form: str = "") -> None:
    most = release.size_of(form) if form else release.size
    if not 1 <= size <= most:
        raise Refused(f"A subset of release {release.name} can hold from 1 to {most:,} questions.")


def _default_name(size: int, seed: int, form: str = "") -> str:
    return f"{counted(size, 'question')}{form and f' ({Form(form).label.lower()})'}, seed {seed}"


def find_subset(release: Release, name: str) -> Subset:
    """The subset found by its name. A bare number plans a draw of that many questions."""
    if subset := release.subsets.filter(name=name).first():
        return subset
    if name.isdecimal() and len(name) <= MAX_NAME:
        return planned_subset(release, int(name))
    known = "".join(f"“{subset.name}”, " for subset in release.subsets.order_by("pk"))
    raise Refused(f"There is no subset named “{name}”. Give {known}{known and 'or '}a number of questions to draw.")


def subset_of(release: Release, question_ids: Collection[int], *, name: str) -> Subset:
    """The subset that holds exactly these questions. A new one takes `name`, numbered if that is in use."""
    for subset in release.subsets.filter(size=len(question_ids)).order_by("pk"):
        if set(subset.questions.values_list("pk", flat=True)) == set(question_ids):
            return subset
    taken = set(release.subsets.values_list("name", flat=True))
    names = [name, *(f"{name} ({number})" for number in range(2, len(taken) + 2))]
    free = next(candidate for candidate in names if candidate not in taken)
    subset = Subset.objects.create(release=release, name=free, seed=None, **subset_sizes(release, question_ids))
    subset.questions.set(question_ids)
    return subset


def spread_over_cells(release: Release, question_ids: Collection[int]) -> list[CellShare]:
    """Every cell that the release has multiple-choice questions in, in the grid's order."""
    cell_of = dict(release.items.filter(question__form=Form.CHOICE).values_list("question", "question__cell"))
    released, drawn = Counter(cell_of.values()), Counter(cell_of[pk] for pk in question_ids)
    return [
        CellShare(cell, drawn[cell.pk], released[cell.pk])
        for cell in cells_in_order(release.study)
        if released[cell.pk]
    ]
