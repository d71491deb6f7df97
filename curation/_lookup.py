"""Finding the jurisdiction that a name means, among those that a study has."""

from collections.abc import Callable, Iterable
from functools import partial

from civi.models import Study
from civi.strata import Level
from curation.geography import canonical_country, canonical_state, name_key
from curation.levels import usual_level_names
from curation.models import Jurisdiction


def named(nodes: Iterable[Jurisdiction], text: str, canonical: Callable[[str], str]) -> Jurisdiction | None:
    """The name as written comes first, so that a study which holds both UK and GB keeps them apart."""
    key, usual = name_key(text), name_key(canonical(text))
    tests: list[Callable[[Jurisdiction], bool]] = [
        lambda node: node.key == key,
        lambda node: key in node.former_keys,
        lambda node: node.key == usual,
        lambda node: usual in (name_key(canonical(name)) for name in (node.name, *node.former_keys)),
    ]
    nodes = list(nodes)
    return next((node for test in tests for node in nodes if test(node)), None)


def all_countries(study: Study) -> list[Jurisdiction]:
    return list(study.jurisdictions.filter(parent=None).order_by("pk"))


def find_country(study: Study, text: str) -> Jurisdiction | None:
    return named(all_countries(study), text, canonical_country)


def create_country(study: Study, text: str) -> Jurisdiction:
    name = canonical_country(text)
    defaults = {"name": name, "level": Level.FEDERAL, "level_names": usual_level_names(name)}
    return study.jurisdictions.get_or_create(parent=None, key=name_key(name), defaults=defaults)[0]


def states_under(country: Jurisdiction) -> list[Jurisdiction]:
    """The country's states, at any depth."""
    states = Jurisdiction.objects.filter(study=country.study_id, level=Level.STATE).select_related("parent__parent")
    return [state for state in states.order_by("pk") if state.lineage[-1] == country]


def find_state(country: Jurisdiction, text: str) -> Jurisdiction | None:
    return named(states_under(country), text, partial(canonical_state, country.name))
