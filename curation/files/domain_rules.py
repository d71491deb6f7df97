"""A study's own domain rules as rows. Without them, another study would count other citations as authoritative."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from civi.addresses import host_of
from civi.errors import Refused
from civi.files.batches import Batch
from civi.files.columns import read_truth
from civi.files.problems import each, listed, reading, required
from civi.files.sources import Source
from civi.models import Member, Study
from civi.strata import Level
from civi.tables import Row, Sheet
from curation.domains.matching import bare_host
from curation.domains.rulebook import curated_hosts, locations_of
from curation.models import DomainRule
from curation.models.places import Location
from curation.places import PlaceNames, Places

COLUMNS = ("host", "country", "state", "city", "origin", "exact", "parent")
_MANUAL = DomainRule.Origin.MANUAL


@dataclass(frozen=True, slots=True)
class RuleRecord:
    row: Row
    host: str
    owner: PlaceNames | None
    origin: str
    exact: bool


def _rules_of(study: Study) -> dict[tuple[str, int | None, str], bool]:
    """Whether each is exact, by its host, jurisdiction and origin."""
    curated = [(host, owner, DomainRule.Origin.CURATED.value, False) for host, owner in curated_hosts(study)]
    stored = study.domain_rules.values_list("host", "jurisdiction", "origin", "exact")
    return {(bare_host(host), owner, origin): exact for host, owner, origin, exact in [*curated, *stored]}


def rule_rows(study: Study, release: object = None, member: Member | None = None) -> Iterator[dict[str, Any]]:
    locations = locations_of(study.jurisdictions.all())
    rules = [
        (host, *location[:3], origin, exact, location.parent)
        for (host, owner, origin), exact in _rules_of(study).items()
        for location in [locations[owner] if owner else Location("")]
    ]
    for rule in sorted(rules):
        yield {column: None if value == "" else value for column, value in zip(COLUMNS, rule, strict=True)}


def holds_rules(sheet: Sheet) -> bool:
    return {"host", "country", "origin"} <= set(sheet.columns)


def read_rules(sheet: Sheet, source: Source) -> list[RuleRecord]:
    return each(sheet.rows, _read_rule)


def _read_rule(row: Row) -> RuleRecord:
    with reading(row, "host"):
        if not (host := bare_host(host_of(required(row, "host")))):
            raise Refused(f"“{row.get('host')[:80]}” is not a domain, such as toronto.ca.")
    if (origin := row.get("origin").lower()) not in DomainRule.Origin.values:
        raise row.problem("origin", f"“{origin[:60]}” is not one of {', '.join(DomainRule.Origin.values)}.")
    country, state, city = row.get("country"), row.get("state"), row.get("city")
    if not country and (state or city or origin != _MANUAL):
        raise row.problem("country", "This is missing. Only a manual rule may have no place: it means not government.")
    level = Level.LOCAL if city else Level.STATE if state else Level.FEDERAL
    owner = PlaceNames(country, level, state, city, parent=row.get("parent"))
    return RuleRecord(row, host, owner if country else None, origin, bool(read_truth(row, "exact")))


def store_rules(batch: Batch, records: list[RuleRecord]) -> None:
    """Add domain rules. A host that has a manual rule in the study keeps it."""
    held, jurisdiction = _rules_of(batch.study), cache(Places(batch.study).jurisdiction)
    ruled_here = {host for host, _, origin in held if origin == _MANUAL}
    new, overruled = [], []

    def add(rule: RuleRecord) -> None:
        with reading(rule.row):
            owner = jurisdiction(rule.owner) if rule.owner else None
        key = rule.host, owner.pk if owner else None, rule.origin
        if held.get(key) == rule.exact:
            batch.count("domain rules", "unchanged")
        elif key in held or (rule.origin == _MANUAL and rule.host in ruled_here):
            overruled.append(rule.host)
        else:
            held[key] = rule.exact
            fields = {"host": rule.host, "origin": rule.origin, "exact": rule.exact}
            new.append(DomainRule(study=batch.study, jurisdiction=owner, **fields))

    each(records, add)
    batch.count("domain rules", "added", len(DomainRule.objects.bulk_create(new)))
    batch.count("domain rules", "skipped", len(overruled))
    if overruled:
        batch.notes.append(f"Left as they are, because they were ruled otherwise here: {listed(overruled)}")
