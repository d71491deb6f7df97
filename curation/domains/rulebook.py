"""A study's domain rules, from all their sources."""

from collections.abc import Collection
from functools import lru_cache

from django.db.models import QuerySet

from civi.addresses import host_of
from civi.models import Study
from curation.domains.builtin import builtin_names, builtin_rules
from curation.domains.matching import CURATED, Place, Rule, bare_host, place_of
from curation.models import Institution, Jurisdiction, Page
from curation.models.places import Location

Names = tuple[str, str, str]


def locations_of(jurisdictions: QuerySet[Jurisdiction]) -> dict[int, Location]:
    """The jurisdictions' locations, by id. An imported list can bring ten thousand, so no model is built."""
    return {pk: Location.of(chain) for pk, chain in _chains(jurisdictions).items()}


def _chains(jurisdictions: QuerySet[Jurisdiction]) -> dict[int, list[tuple[str, str]]]:
    """Each one's level and name, then those of the places above it."""
    fields = [path + name for path in ("", "parent__", "parent__parent__") for name in ("level", "name")]
    rows = list(jurisdictions.values_list("pk", "parent__parent__parent", *fields))
    further = {row[1] for row in rows} - {None}
    above = _chains(Jurisdiction.objects.filter(pk__in=further)) if further else {}
    return {
        pk: [pair for pair in zip(near[::2], near[1::2], strict=True) if pair[0]] + above.get(next_up, [])
        for pk, next_up, *near in rows
    }


def names_of(jurisdictions: QuerySet[Jurisdiction]) -> dict[int, Names]:
    """Each one's country, state and city, by its id."""
    return {pk: location[:3] for pk, location in locations_of(jurisdictions).items()}


def places_of(study: Study) -> dict[int, Place]:
    """Each jurisdiction's place, by its id."""
    return {pk: place_of(*location) for pk, location in locations_of(study.jurisdictions.all()).items()}


def curated_hosts(study: Study, *, without_page: int | None = None) -> list[tuple[str, int]]:
    """The responsible bodies' domains, and the hosts of selected pages and of questions' sources, with their owners."""
    bodies = Institution.objects.filter(cells__study=study).values_list("domains", "jurisdiction")
    selected = study.pages.filter(status=Page.Status.SELECTED)
    sources = Page.objects.filter(pk__in=study.questions.values("page")).exclude(status=Page.Status.SELECTED)
    hosts = [(host, jurisdiction) for domains, jurisdiction in bodies for host in domains]
    hosts += (
        (page_host(url), jurisdiction)
        for pages in (selected, sources)
        for pk, url, jurisdiction in pages.order_by("pk").values_list("pk", "url", "institution__jurisdiction")
        if pk != without_page
    )
    return list(dict.fromkeys(hosts))


def page_host(url: str) -> str:
    """Many pages share a site, and reading an address is the costly part."""
    return _site_host("/".join(url.split("/", 3)[:3]))


@lru_cache(maxsize=4096)
def _site_host(site: str) -> str:
    return host_of(site)


def study_rules(study: Study, places: dict[int, Place] | None = None) -> list[Rule]:
    places = places or places_of(study)
    stored = study.domain_rules.values_list("host", "jurisdiction", "origin", "exact")
    return [
        *[Rule(host, places.get(jurisdiction), origin, exact) for host, jurisdiction, origin, exact in stored],
        *[Rule(host, places[jurisdiction], CURATED) for host, jurisdiction in curated_hosts(study)],
    ]


def enclosing_domains(host: str) -> list[str]:
    """The host and every domain above it, most specific first."""
    labels = bare_host(host).split(".")
    return [".".join(labels[start:]) for start in range(len(labels))]


def rules_about(study: Study, hosts: Collection[str], *, without_page: int | None = None) -> dict[Rule, str]:
    """Only the rules that can bear on these hosts, each with the name of its jurisdiction."""
    domains = {domain for host in hosts for domain in enclosing_domains(host)}
    rows = list(study.domain_rules.filter(host__in=domains).values_list("host", "jurisdiction", "origin", "exact"))
    curated = curated_hosts(study, without_page=without_page)
    rows += [(bare_host(host), owner, CURATED, False) for host, owner in curated if bare_host(host) in domains]
    names = locations_of(study.jurisdictions.filter(pk__in={row[1] for row in rows}))
    rules = {rule: builtin_owner(rule) for rule in builtin_rules() if rule.host in domains}
    for host, owner, origin, exact in rows:
        rules[Rule(host, place_of(*names[owner]) if owner else None, origin, exact)] = str(names.get(owner, ""))
    return rules


def spelt_out(names: tuple[str, ...]) -> str:
    return ", ".join(name for name in reversed(names) if name)


def builtin_owner(rule: Rule) -> str:
    return spelt_out(builtin_names()[rule.place or ()])
