"""Notes on what an import adds to a study besides its rows: countries, functions, places, sites and members."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from civi.files.batches import Batch
from civi.files.problems import listed
from civi.models import Study
from civi.strata import DIVISIONS, Level
from curation.files.domain_rules import rule_rows
from curation.geography import country_code, is_unknown_state
from curation.models import DomainRule, Institution, Jurisdiction

_MOST_NAMED = 30


@contextmanager
def noting_new_places(batch: Batch) -> Iterator[None]:
    """Compare the study before and after the rows are stored, so that no importer has to report these itself."""
    before = _named_things(batch.study)
    yield
    notes = []
    for kind, now in _named_things(batch.study).items():
        was = before[kind]
        if kind == "levels in the grid":  # A new country's need no mention.
            now = {key: name for key, name in now.items() if key[0] in before["places"]}
        if new := [name for key, name in now.items() if key not in was]:
            notes.append(f"New {kind}: {listed(sorted(new), _MOST_NAMED)}.")
        if changed := [f"{was[key]} becomes {name}" for key, name in now.items() if was.get(key, name) != name]:
            notes.append(f"Changed {kind}: {listed(sorted(changed), _MOST_NAMED)}.")
    if notes and not batch.changes_anything:
        batch.count("places", "changed")
    areas = batch.study.jurisdictions.exclude(level=Level.LOCAL).select_related("parent__parent")
    made_up = [area.full_name for area in areas if area.pk not in before["places"] and _is_made_up(area)]
    if made_up and not batch.study.is_demo:
        advice = "Import only if they are meant, or else correct the file" if batch.by else "They are kept as written"
        notes.append(
            f"Warning: not a known country or subdivision, so taken as made up: {'; '.join(made_up[:_MOST_NAMED])}. "
            f"{advice}. A lead can rename or merge places under Domain rules."
        )
    batch.notes[:0] = notes


def _is_made_up(area: Jurisdiction) -> bool:
    return is_unknown_state(area.lineage[-1].name, area.name) if area.parent else not country_code(area.name)


def _named_things(study: Study) -> dict[str, dict[Any, str]]:
    nodes = list(study.jurisdictions.select_related("parent"))
    sites = [rule for rule in rule_rows(study) if rule["origin"] == DomainRule.Origin.CURATED]
    return {
        "countries in the grid": {country: country for country in study.countries},
        "levels in the grid": {
            (node.pk, level): f"{node.level_name(level)} ({node.name})"
            for node in nodes
            if node.name in study.countries and not node.parent
            for level in Level.values
            if level not in node.levels_off
        },
        "functions in the grid": {code: f"{code} {DIVISIONS[code]}" for code in study.divisions},
        "places": {node.pk: f"{node.name} ({node.parent.name})" if node.parent else node.name for node in nodes},
        "institutions": dict(Institution.objects.filter(jurisdiction__study=study).values_list("pk", "name")),
        "official sites": {site: site for site in map(_site, sites)},
        "members": dict(study.members.values_list("pk", "name")),
    }


def _site(rule: dict[str, str]) -> str:
    return f"{rule['host']} ({rule['city'] or rule['state'] or rule['country']})"
