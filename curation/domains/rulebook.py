"""A study's domain rules, from all their sources."""

from civi.addresses import host_of
from civi.models import Study
from curation.domains.builtin import builtin_rules
from curation.domains.matching import CURATED, Place, Rule, Rulebook, place_of
from curation.models import Page


def places_of(study: Study) -> dict[int, Place]:
    """Each jurisdiction's place, by its id."""
    return {node.pk: place_of(*node.names) for node in study.jurisdictions.select_related("parent__parent")}


def study_rules(study: Study) -> list[Rule]:
    places = places_of(study)
    stored = study.domain_rules.values_list("host", "jurisdiction", "origin", "exact")
    selected = study.pages.filter(status=Page.Status.SELECTED).values_list("url", "institution__jurisdiction")
    return [
        *[Rule(host, places.get(jurisdiction), origin, exact) for host, jurisdiction, origin, exact in stored],
        *[Rule(host_of(url), places[jurisdiction], CURATED) for url, jurisdiction in selected],
    ]


def rulebook_for(study: Study) -> Rulebook:
    return Rulebook([*builtin_rules(), *study_rules(study)])
