"""Notes on what an import adds to a study besides its rows: countries, functions, places, sites and members."""

from collections.abc import Iterator
from contextlib import contextmanager

from civi.files.batches import Batch
from civi.files.problems import listed
from civi.models import Study
from civi.strata import DIVISIONS
from curation.files.domain_rules import rule_rows
from curation.models import DomainRule, Institution

_MOST_NAMED = 30


@contextmanager
def noting_new_places(batch: Batch) -> Iterator[None]:
    """Compare the study before and after the rows are stored, so that no importer has to report these itself."""
    before = _named_things(batch.study)
    yield
    notes = []
    for kind, now in _named_things(batch.study).items():
        was = before[kind]
        if new := [name for key, name in now.items() if key not in was]:
            notes.append(f"New {kind}: {listed(sorted(new), _MOST_NAMED)}.")
        if changed := [f"{was[key]} becomes {name}" for key, name in now.items() if was.get(key, name) != name]:
            notes.append(f"Changed {kind}: {listed(sorted(changed), _MOST_NAMED)}.")
    if notes and not batch.changes_anything:
        batch.count("places", "changed")
    batch.notes[:0] = notes


def _named_things(study: Study) -> dict[str, dict[object, str]]:
    nodes = list(study.jurisdictions.select_related("parent"))
    sites = [rule for rule in rule_rows(study) if rule["origin"] == DomainRule.Origin.CURATED]
    return {
        "countries in the grid": {country: country for country in study.countries},
        "functions in the grid": {code: f"{code} {DIVISIONS[code]}" for code in study.divisions},
        "places": {node.pk: f"{node.name} ({node.parent.name})" if node.parent else node.name for node in nodes},
        "institutions": dict(Institution.objects.filter(jurisdiction__study=study).values_list("pk", "name")),
        "official sites": {site: site for site in map(_site, sites)},
        "members": dict(study.members.values_list("pk", "name")),
    }


def _site(rule: dict[str, str]) -> str:
    return f"{rule['host']} ({rule['city'] or rule['state'] or rule['country']})"
