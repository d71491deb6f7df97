"""Adding countries and states, and finding a city's state."""

from typing import Any

from django.db import transaction
from django.db.models import Count, QuerySet

from civi.audit import record
from civi.errors import Refused
from civi.forms import MAX_COUNTRIES
from civi.models import Member, Study
from civi.strata import Level
from civi.studies import change_study
from curation._lookup import find_country, find_state, states_under
from curation.geography import (
    canonical_state,
    is_unknown_state,
    name_key,
    split_countries,
    states_of,
    subdivisions_of,
)
from curation.models import Jurisdiction
from curation.places import PlaceNames, Places, keep_releases


def countries_of(study: Study) -> list[Jurisdiction]:
    return list(study.jurisdictions.filter(parent=None, key__in=map(name_key, study.countries)).order_by("key"))


def place_tree(study: Study) -> dict[int, Any]:
    """Every jurisdiction by id, with its whole lineage and the number of its own `pages`, from one query."""
    nodes = study.jurisdictions.annotate(pages=Count("institutions__pages")).in_bulk()
    for node in nodes.values():
        node.parent = nodes[node.parent_id] if node.parent_id else None
    return nodes


def cities_without_state(study: Study) -> QuerySet[Jurisdiction]:
    """Those with a body. A city that only a domain list names is left alone."""
    cities = study.jurisdictions.filter(level=Level.LOCAL, parent__level=Level.FEDERAL, institutions__isnull=False)
    # The list is JSON, which SQLite cannot search by item.
    return cities.exclude(parent__levels_off__icontains=Level.STATE.value).distinct()


def states_in(country: Jurisdiction) -> list[str]:
    """The built-in ones and those that the study has added."""
    added = states_under(country)
    held = {canonical_state(country.name, name) for state in added for name in (state.name, *state.former_keys)}
    return sorted({*(set(subdivisions_of(country.name)) - held), *(state.name for state in added)}, key=name_key)


def is_made_up_state(country: Jurisdiction, text: str) -> bool:
    """Whether neither ISO 3166-2 nor the study knows it, in a country whose subdivisions are known."""
    return bool(text) and is_unknown_state(country.name, text) and not find_state(country, text)


def known_state(country: Jurisdiction, text: str) -> str:
    """In the paper's three countries, an unknown name is more likely a slip than a new state."""
    held = find_state(country, text)
    name = held.name if held else canonical_state(country.name, text)
    if not held and states_of(country.name) and is_unknown_state(country.name, text):
        raise Refused(f"{country} has no state or province named “{name}”. A lead can add one under Domain rules.")
    return name


def jurisdiction_named(country: Jurisdiction, *, state: str, city: str) -> Jurisdiction:
    level = Level.LOCAL if city else Level.STATE if state else Level.FEDERAL
    return Places(country.study).jurisdiction(
        PlaceNames(country.name, level, state and known_state(country, state), city)
    )


@transaction.atomic
def add_country(*, study: Study, name: str, by: Member | None) -> None:
    study = Study.lock(study.pk)
    names = split_countries(name) or [name]
    held = [country.name for one in names if (country := find_country(study, one)) and country.name in study.countries]
    if len(held) == len(names):
        raise Refused(f"The study already has {', '.join(held)}.")
    if len(study.countries) + len(names) - len(held) > MAX_COUNTRIES:
        raise Refused(f"A study can have at most {MAX_COUNTRIES} countries.")
    change_study(study=study, countries=[*study.countries, *names], by=by)


@transaction.atomic
def add_state(*, country: Jurisdiction, name: str, by: Member | None) -> None:
    name = canonical_state(country.name, name)
    if name in states_of(country.name) or find_state(country, name):
        raise Refused(f"{country} already has {name}.")
    Places(country.study).jurisdiction(PlaceNames(country.name, Level.STATE, state=name))
    record(country.study, by, "state.added", f"Added {name} to {country}")


@transaction.atomic
def add_locality(*, country: Jurisdiction, name: str, by: Member | None) -> Jurisdiction:
    """A county or city. If the study has it already, that is returned."""
    known = set(country.study.jurisdictions.values_list("pk", flat=True))
    place = jurisdiction_named(country, state="", city=name)
    if place.pk not in known:
        record(country.study, by, "place.added", f"Added {place} to {country}")
    return place


@transaction.atomic
def set_state(*, city: Jurisdiction, state: str, by: Member | None) -> None:
    if city.level != Level.LOCAL:
        raise Refused(f"{city} is not a city.")
    country = city.lineage[-1]
    parent = jurisdiction_named(country, state=state, city="")
    if parent != city.parent:
        keep_releases(city.study)
    if namesake := parent.children.filter(level=Level.LOCAL, key=city.key).exclude(pk=city.pk).first():
        _absorb(city, namesake)
    city.parent = parent
    city.save(update_fields=["parent"])
    record(city.study, by, "city.placed", f"Placed {city} in {parent}, {country}", city=city.pk, state=parent.pk)


def _absorb(city: Jurisdiction, namesake: Jurisdiction) -> None:
    """A domain list may have brought the same city in under its state, with rules but no pages."""
    if namesake.institutions.exists() or namesake.children.exists():
        raise Refused(f"The study already has {namesake.full_name}, with bodies of its own. Merge the two instead.")
    for rule in namesake.domainrule_set.all():
        city.domainrule_set.get_or_create(
            study=city.study, host=rule.host, origin=rule.origin, defaults={"exact": rule.exact}
        )
        rule.delete()
    namesake.delete()
