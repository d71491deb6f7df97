"""A study's rules as rows to read, from the most specific to the least."""

from collections.abc import Iterator
from typing import NamedTuple

from civi.models import Study
from curation.domains.builtin import builtin_names, builtin_rules
from curation.domains.matching import BUILT_IN, CURATED, IMPORTED, MANUAL, bare_host
from curation.domains.rulebook import curated_hosts, locations_of, spelt_out
from curation.geography import canonical_country, name_key

ORIGINS = {MANUAL: "Manual override", CURATED: "Curated", IMPORTED: "Imported list", BUILT_IN: "Built in"}


class Listed(NamedTuple):
    host: str
    owner: str
    origin: str
    exact: bool = False
    rule_id: int | None = None

    @property
    def source(self) -> str:
        return ORIGINS[self.origin]


def listed_rules(study: Study, *, words: str = "", origin: str = "") -> list[Listed]:
    """The study's own come before imported and built-in ones. Within each, longer hosts come first."""
    wanted, rank = words.casefold(), {name: position for position, name in enumerate(ORIGINS)}
    rows = {
        row
        for row in _rows(study)
        if origin in ("", row.origin) and (wanted in row.host or wanted in row.owner.casefold())
    }
    return sorted(rows, key=lambda row: (rank[row.origin], -row.host.count("."), row.host, row.owner))


def _rows(study: Study) -> Iterator[Listed]:
    owners = {pk: str(location) for pk, location in locations_of(study.jurisdictions.all()).items()}
    for host, owner, origin, exact, pk in study.domain_rules.values_list(
        "host", "jurisdiction", "origin", "exact", "pk"
    ):
        yield Listed(host, owners.get(owner, ""), origin, exact, pk)
    for host, owner in curated_hosts(study):
        yield Listed(bare_host(host), owners[owner], CURATED)
    countries = {name_key(canonical_country(country)) for country in study.countries}
    for rule in builtin_rules():
        if rule.place and rule.place[0] in countries:
            yield Listed(rule.host, spelt_out(builtin_names()[rule.place]), BUILT_IN)
