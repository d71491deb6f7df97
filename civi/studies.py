"""Making, changing and finding studies."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.utils.text import slugify

from civi import registry
from civi.audit import record
from civi.errors import Refused
from civi.members import add_member
from civi.models import Member, Person, Role, Study
from civi.models.studies import Benchmark

MAX_NAME = 120
DEFAULT_STUDY = "My study"


@transaction.atomic
def create_study(*, name: str, by: Person | None = None, **fields: Any) -> Study:
    """Create a study led by `by`, or, from the command line, by the site's owners."""
    name = name.strip()
    slug = slugify(name, allow_unicode=True)
    if not slug or len(name) > MAX_NAME:
        raise Refused(f"A study’s name needs a letter or a digit, and at most {MAX_NAME} characters.")
    _check_unused(name)
    study, is_new = Study.objects.get_or_create(slug=slug, defaults={"name": name, **fields})
    if not is_new:  # Another request has just made it.
        raise Refused(f"There is already a study named “{name}”.")
    for hook in registry.on_study_saved:
        hook(study)
    people = [by] if by else Person.objects.filter(is_owner=True)
    leads = [add_member(study=study, person=person, roles=[Role.LEAD]) for person in people]
    record(study, leads[0] if by else None, "study.created", "Created the study")
    return study


@transaction.atomic
def change_study(*, study: Study, by: Member | None, **fields: Any) -> None:
    changed = {name: value for name, value in fields.items() if getattr(study, name) != value}
    if not changed:
        return
    if "name" in changed:
        _check_unused(changed["name"], but_for=study)
    for name, value in changed.items():
        setattr(study, name, value)
    study.save(update_fields=changed)
    for hook in registry.on_study_saved:
        hook(study)
    described = "; ".join(
        f"{name.replace('_', ' ')} to {', '.join(value) if isinstance(value, list) else value}"
        for name, value in changed.items()
    )
    record(study, by, "study.changed", f"Set {described}", **changed)


@transaction.atomic
def turn_on_benchmarks(study: Study, benchmarks: Iterable[str]) -> None:
    """Turn benchmarks on. Call it when work of these benchmarks is stored, so that the study shows it."""
    before = Study.lock(study.pk).benchmarks
    wanted = {*before, *benchmarks}
    study.benchmarks = [benchmark for benchmark in Benchmark.values if benchmark in wanted]
    if study.benchmarks != before:
        study.save(update_fields=["benchmarks"])


def _check_unused(name: str, *, but_for: Study | None = None) -> None:
    """Refuse a name that would make `--study` ambiguous. A renamed study keeps the slug of its first name."""
    if study_named(name) not in (None, but_for):
        raise Refused(f"There is already a study named “{name}”.")


def study_named(name: str) -> Study | None:
    by_slug = Study.objects.filter(slug=slugify(name, allow_unicode=True))
    return by_slug.first() or Study.objects.filter(name__iexact=name.strip()).first()


def find_study(name: str | None) -> Study:
    """The study that a command means."""
    if name and (study := study_named(name)):
        return study
    studies = list(Study.objects.order_by("pk"))
    if not studies:
        raise Refused("There is no study yet. Start one with `civi import FILE`, or try `civi demo`.")
    if not name and len(studies) == 1:
        return studies[0]
    known = ", ".join(f"“{study.name}”" for study in studies)
    if name:
        raise Refused(f"There is no study named “{name}”. The studies are {known}.")
    raise Refused(f"Say which study with --study: {known}.")


def find_or_create_study(name: str | None) -> Study:
    """The study that a command adds to. A new one uses no benchmark until `turn_on_benchmarks` is called."""
    if name:
        return study_named(name) or create_study(name=name, benchmarks=[])
    # Real files never land in the demo by default.
    real = list(Study.objects.filter(is_demo=False)[:2])
    if not real:
        return create_study(name=DEFAULT_STUDY, benchmarks=[])
    return real[0] if len(real) == 1 else find_study(None)


def may_create_studies(person: Person) -> bool:
    return person.is_owner or person.memberships.filter(is_lead=True, study__is_demo=False).exists()
