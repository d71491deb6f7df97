"""A lead's changes to the places that a study has: renaming, moving, merging and removing them, and their levels."""

from collections.abc import Callable, Collection, Mapping
from functools import partial

from django.db import transaction
from django.db.models import F, Model, ProtectedError

from civi.audit import record
from civi.errors import Refused
from civi.models import Member, Study
from civi.strata import Level
from civi.text import clean, normalise_space
from curation._lookup import all_countries, named, states_under
from curation.geography import (
    canonical_country,
    canonical_state,
    country_code,
    name_key,
    split_countries,
    subdivisions_of,
)
from curation.grid import lay_out_grid
from curation.levels import check_level_names, own_level_names
from curation.models import Cell, Institution, Jurisdiction
from curation.places import MAX_DEPTH, city_name, keep_releases

MAX_NAME = 120

on_merged: list[Callable[[Model, Model], None]] = []
"""Called with a cell, body or jurisdiction that is about to be deleted, and the one that replaces it. May refuse."""


def _current(place: Jurisdiction) -> Jurisdiction:
    """The place as it is now, with its study locked."""
    study = Study.lock(place.study_id)
    if not (found := study.jurisdictions.filter(pk=place.pk).first()):
        raise Refused(f"{place} has just been merged or removed.")
    return found


def _canonical(place: Jurisdiction) -> Callable[[str], str]:
    if not place.parent:
        return canonical_country
    return partial(canonical_state, place.lineage[-1].name) if place.level == Level.STATE else city_name


def _peers(place: Jurisdiction) -> list[Jurisdiction]:
    """The places that a file's name could not tell from this one, if they shared it."""
    if not place.parent:
        peers = all_countries(place.study)
    elif place.level == Level.STATE:
        peers = states_under(place.lineage[-1])
    else:
        peers = list(place.parent.children.filter(level=Level.LOCAL))
    return [peer for peer in peers if peer != place]


def usual_name(place: Jurisdiction) -> str:
    return _canonical(place)(place.name)


def same_place_as(place: Jurisdiction) -> Jurisdiction | None:
    """Another spelling of it that the study holds apart, as UK is of GB."""
    return named(_peers(place), usual_name(place), _canonical(place))


@transaction.atomic
def rename_place(*, place: Jurisdiction, name: str, by: Member | None) -> None:
    """Files may go on using the former name. A code, such as GB, is spelt out."""
    place, name = _current(place), normalise_space(clean(name))
    if not name_key(name) or len(name) > MAX_NAME or ";" in name:
        raise Refused(f"A name needs a letter or digit, no semicolon, and at most {MAX_NAME} characters.")
    if not place.parent and len(split_countries(name)) > 1:
        raise Refused(f"“{name}” is a list. Give one country here.")
    canonical, title, was = _canonical(place), "", place.title or place.name
    if place.level == Level.LOCAL and name_key(city_name(name)) != name_key(name):
        name, title = city_name(name), name
    elif name.isupper() or name.islower():
        name = canonical(name)
    if (name, title) == (place.name, place.title):
        return
    if (other := named(_peers(place), name, canonical)) and (
        other.key == name_key(name) or canonical(name) != usual_name(place)
    ):
        raise Refused(f"The study already has {other.full_name}. Merge the two instead.")
    keep_releases(study := place.study)
    if not place.parent:
        study.countries = [name if country == place.name else country for country in study.countries]
        study.save(update_fields=["countries"])
    _rename_default_body(place, name)
    place.former_keys = sorted(_former_keys(place, name))
    place.name, place.key, place.title = name, name_key(name), title
    place.save()
    record(study, by, "place.renamed", f"Renamed {was} to {title or name}", place=place.pk)


def _former_keys(place: Jurisdiction, name: str) -> set[str]:
    """Its names, once it is called `name`. If Austria was a slip for Australia, Austria must stay free."""
    keys = {*place.former_keys, place.key} - {name_key(name)}
    if place.level == Level.LOCAL:
        return keys
    known, canonical = subdivisions_of(place.lineage[-1].name) if place.parent else [], _canonical(place)

    def is_real(text: str) -> bool:
        return canonical(text) in known if place.parent else bool(country_code(text))

    return {key for key in keys if not (is_real(key) and is_real(name) and canonical(key) != canonical(name))}


def _rename_default_body(place: Jurisdiction, name: str) -> None:
    """The body that an import made up for rows that name none."""
    new = f"Government of {name}"
    if not place.institutions.filter(key=name_key(new)).exists():
        place.institutions.filter(name=f"Government of {place.name}").update(name=new, key=name_key(new))


def may_lie_in(place: Jurisdiction, parent: Jurisdiction) -> bool:
    """A parent is in the same country, of the same level or a higher one, and not within the place itself."""
    is_higher = Level.values.index(parent.level) <= Level.values.index(place.level)
    return is_higher and parent.lineage[-1] == place.lineage[-1] and place not in parent.lineage


def _height(place: Jurisdiction) -> int:
    height, layer = 0, Jurisdiction.objects.filter(pk=place.pk)
    while layer.exists():
        height, layer = height + 1, Jurisdiction.objects.filter(parent__in=layer)
    return height


def _check_depth(place: Jurisdiction, above: int) -> None:
    if above + _height(place) > MAX_DEPTH - 1:
        raise Refused(f"A chain of places can be at most {MAX_DEPTH - 1} long.")


@transaction.atomic
def set_parent(*, place: Jurisdiction, parent: Jurisdiction, by: Member | None) -> None:
    place, parent = _current(place), _current(parent)
    if parent == place.parent:
        return
    if not may_lie_in(place, parent):
        raise Refused(
            f"{place} cannot lie in {parent}. A parent is in the same country, of the same level or a higher one, "
            "and not within the place itself."
        )
    if namesake := parent.children.filter(level=place.level, key=place.key).first():
        raise Refused(f"The study already has {namesake.full_name}. Merge the two instead.")
    _check_depth(place, len(parent.lineage))
    keep_releases(place.study)
    place.parent = parent
    place.save(update_fields=["parent"])
    record(place.study, by, "place.moved", f"Placed {place} in {parent.full_name}", place=place.pk, parent=parent.pk)


def may_merge(place: Jurisdiction, into: Jurisdiction) -> bool:
    same_country = not place.parent or place.lineage[-1] == into.lineage[-1]
    return place.study_id == into.study_id and place.level == into.level and same_country and place not in into.lineage


@transaction.atomic
def merge_places(*, place: Jurisdiction, into: Jurisdiction, by: Member | None) -> None:
    """All that `place` holds goes to `into`. Places and bodies of the same name in both are merged too."""
    place, into = _current(place), _current(into)
    if not may_merge(place, into):
        raise Refused(
            f"{place} can be merged only into another place of its level, and a state or city in its country."
        )
    study, summary = place.study, f"Merged {place.full_name} into {into.full_name}"
    _check_depth(place, len(into.lineage) - 1)
    keep_releases(study)
    if not place.parent:
        _merge_cells(place, into)
        study.countries = list(dict.fromkeys(into.name if name == place.name else name for name in study.countries))
    _merge(place, into)
    lay_out_grid(study)
    record(study, by, "place.merged", summary, place=into.pk)


def _replace(source: Model, target: Model) -> None:
    for hook in on_merged:
        hook(source, target)
    try:
        source.delete()
    except ProtectedError:
        raise Refused(f"{source} holds work that cannot be moved, so nothing was merged.") from None


def _merge_cells(country: Jurisdiction, into: Jurisdiction) -> None:
    cells = list(Cell.objects.filter(country=country))
    for cell in cells:
        kept, _ = Cell.objects.get_or_create(study=cell.study, country=into, level=cell.level, division=cell.division)
        # Sign-offs stay on record, and are reopened if the cell has gained pages.
        gained = cell.pages.update(cell=kept)
        kept.bodies.add(*cell.bodies.all())
        kept.curators.add(*cell.curators.all())
        cell.sign_offs.filter(curator__in=kept.sign_offs.values("curator")).delete()
        cell.sign_offs.update(cell=kept)
        changes = {"revision": F("revision") + min(gained, 1), "shortfall": kept.shortfall or cell.shortfall}
        Cell.objects.filter(pk=kept.pk).update(**changes)
        _replace(cell, kept)
    into.levels_off = [level for level in into.levels_off if all(cell.level != level for cell in cells)]
    into.level_names = into.level_names or country.level_names


def _merge(place: Jurisdiction, into: Jurisdiction) -> None:
    for child in place.children.all():
        if same := _counterpart(child, into):
            _merge(child, same)
        else:
            child.parent = into
            child.save(update_fields=["parent"])
    _rename_default_body(place, into.name)
    for body in place.institutions.all():
        if kept := into.institutions.filter(key=body.key).first():
            _merge_bodies(body, kept)
        else:
            Institution.objects.filter(pk=body.pk).update(jurisdiction=into)
    for rule in place.domainrule_set.all():
        into.domainrule_set.get_or_create(
            study=into.study, host=rule.host, origin=rule.origin, defaults={"exact": rule.exact}
        )
        rule.delete()
    into.former_keys = sorted({*into.former_keys, *_former_keys(place, into.name)})
    into.save()
    _replace(place, into)


def _counterpart(child: Jurisdiction, into: Jurisdiction) -> Jurisdiction | None:
    """The same place under `into`. A state is the same wherever in the country it is."""
    country = into.lineage[-1]
    if child.level == Level.LOCAL:
        return named(into.children.filter(level=Level.LOCAL).exclude(children=child), child.name, city_name)
    states = [state for state in states_under(country) if child not in state.lineage and state != child.parent]
    return named(states, child.name, partial(canonical_state, country.name))


def _merge_bodies(body: Institution, kept: Institution) -> None:
    body.pages.update(institution=kept)
    kept.cells.add(*body.cells.all())
    kept.domains, kept.short_name = list(dict.fromkeys(kept.domains + body.domains)), kept.short_name or body.short_name
    kept.save()
    _replace(body, kept)


@transaction.atomic
def remove_place(*, place: Jurisdiction, by: Member | None) -> None:
    """Delete a place with the places in it, and their bodies and domain rules.

    None of them may have a page or a question.
    """
    place = _current(place)
    study, summary = place.study, f"Removed {place.full_name}"
    try:
        Cell.objects.filter(country=place).delete()
        _remove(place)
    except ProtectedError:
        raise Refused(f"{place} holds pages, questions or sign-offs. Merge it into another place instead.") from None
    if place.level == Level.FEDERAL:
        study.countries = [name for name in study.countries if name != place.name]
        study.save(update_fields=["countries"])
    record(study, by, "place.removed", summary)


def _remove(place: Jurisdiction) -> None:
    for child in place.children.all():
        _remove(child)
    place.institutions.all().delete()
    place.domainrule_set.all().delete()
    place.delete()


@transaction.atomic
def set_levels(*, country: Jurisdiction, names: Mapping[str, str], off: Collection[str], by: Member | None) -> None:
    """`names` are by level. A level that is `off` has no cells, so it must hold no work."""
    country = _current(country)
    names = own_level_names({level: normalise_space(clean(name)) for level, name in names.items()})
    off = [level for level in Level.values if level in off]
    if country.parent:
        raise Refused(f"{country} is not a country.")
    if off == Level.values:
        raise Refused("Keep at least one level, or remove the country.")
    if (names, off) == (country.level_names, country.levels_off):
        return
    check_level_names(names)
    if names != country.level_names:
        keep_releases(country.study)
    country.level_names, country.levels_off = names, off
    country.save(update_fields=["level_names", "levels_off"])
    lay_out_grid(country.study)
    levels = ", ".join(country.level_name(level) + " (off)" * (level in off) for level in Level.values)
    record(country.study, by, "place.levels", f"Set the levels of {country} to {levels}", place=country.pk)
