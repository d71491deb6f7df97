"""Reading lists of government domains: the authors' YAML, and CISA's registry of .gov."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from civi.addresses import host_of
from civi.errors import Refused
from civi.files.batches import Batch
from civi.files.problems import each, reading, required
from civi.files.sources import Source
from civi.strata import Level, parse_level
from civi.tables import Row, Sheet, header_key
from civi.text import counted
from curation.domains.matching import bare_host
from curation.geography import STATES, canonical_state, name_key
from curation.models import DomainRule, Jurisdiction
from curation.places import PlaceNames, Places, city_name

REGISTRY_COLUMNS = frozenset({"domain_name", "domain_type", "organization_name", "city", "state"})

_PARENTS = "municipal_to_state"
_SECTIONS = {"federal", "state", "provincial", "municipal", _PARENTS}
_US = "United States"


@dataclass(frozen=True)
class Listed:
    file: str
    names: PlaceNames
    hosts: list[str]


def is_domain_list(sheet: Sheet) -> bool:
    countries = (value for row in sheet.rows[:1] for value in row.values.values() if isinstance(value, dict))
    sections = (section for country in countries for section in country.items())
    return any(header_key(name) in _SECTIONS and isinstance(value, list | dict) for name, value in sections)


def read_domain_list(sheet: Sheet, source: Source) -> list[Listed]:
    entries = (
        entry
        for row in sheet.rows
        for key, sections in row.values.items()
        for entry in _entries(sheet.file, sheet.headers[key], sections)
    )
    return each(entries, lambda entry: _listed(sheet.file, *entry))


def _entries(file: str, country: str, sections: Any) -> Iterator[tuple[str, PlaceNames, Any]]:
    sections = {header_key(name): value for name, value in _mapping(f"{file}, {country}", sections).items()}
    parents = _mapping(f"{file}, {country} → {_PARENTS}", sections.pop(_PARENTS, {}))
    if not all(isinstance(state, str | None) for state in parents.values()):
        raise Refused(f"{file}, {country} → {_PARENTS}: give each city one state.")
    parents = {city: "" if state in (None, "null", "~") else state for city, state in parents.items()}
    for name, section in ({"municipal": {}} | sections).items():
        where = f"{file}, {country} → {name}"
        if name not in _SECTIONS:
            raise Refused(f"{where}: this is not one of {', '.join(sorted(_SECTIONS))}.")
        if (level := parse_level(name)) == Level.FEDERAL:
            yield where, PlaceNames(country, level), section
            continue
        states = parents if level == Level.LOCAL else {}
        for place, hosts in (dict.fromkeys(states) | _mapping(where, section)).items():
            yield f"{where} → {place}", PlaceNames(country, level, states.get(place, ""), short_name=place), hosts


def _mapping(where: str, value: Any) -> dict[str, Any]:
    if value and not isinstance(value, dict):
        raise Refused(f"{where}: this must be names, each followed by a colon.")
    return value or {}


def _listed(file: str, where: str, names: PlaceNames, hosts: Any) -> Listed:
    try:
        return Listed(file, names, [_host(host) for host in (hosts if isinstance(hosts, list) else [hosts]) if host])
    except Refused as refusal:
        raise Refused(f"{where}: {refusal}") from refusal


def _host(text: object) -> str:
    if "." not in (host := bare_host(host_of(text.removeprefix("*."))) if isinstance(text, str) else ""):
        raise Refused(f"“{str(text)[:80]}” is not a domain, such as toronto.ca.")
    return host


def store_domain_list(batch: Batch, records: list[Listed]) -> None:
    """Add a list's rules and places, but no cells. Rules for other cities mark their sites as another place's."""
    places = Places(batch.study)
    without_a_state = batch.study.jurisdictions.filter(level=Level.LOCAL, parent__parent=None)
    before = set(without_a_state.values_list("pk", flat=True))

    def rules(record: Listed) -> list[tuple[str, int]]:
        try:
            jurisdiction = places.jurisdiction(record.names)
        except Refused as refusal:
            raise Refused(f"{record.file}: {refusal}") from refusal
        return [(host, jurisdiction.pk) for host in record.hosts]

    _store_rules(batch, {rule for found in each(records, rules) for rule in found})
    batch.count("cities", "placed in their state", len(before - set(without_a_state.values_list("pk", flat=True))))


@dataclass(frozen=True, slots=True)
class Registered:
    host: str
    level: Level | None
    """None for a county, tribe, district or any other body that no question can be about."""
    state: str
    city_key: str


def read_registry(sheet: Sheet, source: Source) -> list[Registered]:
    return each(sheet.rows, _read_registered)


def _read_registered(row: Row) -> Registered:
    with reading(row, "domain_name"):
        host = _host(required(row, "domain_name"))
    with reading(row, "domain_type"):
        kind = required(row, "domain_type").lower()
    # On a federal row, and for a town served by its neighbour's post office, the place is only a postal address.
    if kind.startswith("federal"):
        return Registered(host, Level.FEDERAL, "", "")
    state = STATES[_US].get(row.get("state").upper(), "")
    if state and kind.startswith("state"):
        return Registered(host, Level.STATE, state, "")
    owner, city = row.get("organization_name"), _city_key(row.get("city"))
    spellings = {city, f"{city} {row.get('state').lower()}", f"{city} {state.lower()}"}
    is_the_city = state and kind.startswith("city") and _city_key(owner) in spellings
    return Registered(host, Level.LOCAL if is_the_city else None, state, city)


def _city_key(name: str) -> str:
    return name_key(city_name(name)).removesuffix(" city")


def store_registry(batch: Batch, records: list[Registered]) -> None:
    """Add the registry's federal and state domains, and those of the study's own cities."""
    places = Places(batch.study)
    country = places.country(_US)
    states = sorted({record.state for record in records if record.level == Level.STATE})
    owners: dict[tuple[str | None, str, str], Jurisdiction] = {
        (Level.FEDERAL, "", ""): country,
        **{(Level.STATE, state, ""): places.jurisdiction(PlaceNames(_US, Level.STATE, state)) for state in states},
    }
    for city in batch.study.jurisdictions.filter(level=Level.LOCAL).select_related("parent__parent"):
        if city.lineage[-1] == country:
            owners[Level.LOCAL, canonical_state(_US, city.names[1]), _city_key(city.name)] = city
    found = [(record.host, owners.get((record.level, record.state, record.city_key))) for record in records]
    _store_rules(batch, {(host, owner.pk) for host, owner in found if owner})
    if skipped := sum(owner is None for _, owner in found):
        batch.count("domain rules", "skipped", skipped)
        batch.notes.append(
            f"Skipped {counted(skipped, '.gov domain')} of counties, tribes, districts, and cities that are not in the "
            "study or whose state is unknown. Import the registry again after adding cities."
        )


def _store_rules(batch: Batch, rules: set[tuple[str, int]]) -> None:
    held = batch.study.domain_rules.filter(origin=DomainRule.Origin.IMPORTED).values_list("host", "jurisdiction")
    new = DomainRule.objects.bulk_create(
        DomainRule(study=batch.study, host=host, jurisdiction_id=jurisdiction, origin=DomainRule.Origin.IMPORTED)
        for host, jurisdiction in sorted(rules.difference(held))
    )
    batch.count("domain rules", "added", len(new))
    batch.count("domain rules", "unchanged", len(rules) - len(new))
