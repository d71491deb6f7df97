"""From the names that files and people give to a study's jurisdictions, institutions and cells."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from django.db.models import Q, QuerySet

from civi.errors import Refused
from civi.models import Study
from civi.strata import Level
from curation._lookup import create_country, find_country, find_state
from curation.geography import (
    areas_above,
    canonical_state,
    country_code,
    name_key,
    parents_in,
    split_countries,
    subdivisions_of,
    tidy_name,
)
from curation.grid import lay_out_grid
from curation.models import Cell, Institution, Jurisdiction

MAX_NAME = 300
MAX_DEPTH = 8
_SUBDIVISION_CODE = re.compile(r"[A-Z]{2}-[A-Z0-9]{1,3}")
_CITY_TITLE = re.compile(
    r"(?:the )?(?:(?:city and county|city|town|village|shire|municipality) of|ville de) (.+)"
    r"|(.+?)(?: city| shire)? council",
    re.IGNORECASE,
)
_GOVERNMENT = re.compile(r"^(?:the )?(?:government of|gouvernement du) | (?:state )?government$")

before_places_change: list[Callable[[Study], None]] = []
"""Called in the transaction of a change that would alter what a release says of a place."""


def keep_releases(study: Study) -> None:
    """Record the ids and places of released questions.

    Call it before a place or a body changes, so that frozen releases go on saying what they said.
    """
    for hook in before_places_change:
        hook(study)


@dataclass(frozen=True)
class PlaceNames:
    country: str
    level: Level
    state: str = ""
    city: str = ""
    institution: str = ""
    short_name: str = ""
    parent: str = ""
    """As in `Location`."""


class Places:
    """Finds what exists and creates what does not, widening the grid as needed. Use it within one transaction."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._countries: dict[str, Jurisdiction] = {}
        self._states: dict[tuple[int, str], Jurisdiction] = {}
        self._institutions: dict[PlaceNames, Institution] = {}
        self._cells: dict[tuple[str, str, str], Cell] = {}

    def cell(self, names: PlaceNames, division: str) -> Cell:
        key = (names.country, names.level, division)
        if key not in self._cells:
            country = self.country(names.country)
            country.refresh_from_db(fields=["levels_off"])
            if is_off := names.level in country.levels_off:
                country.levels_off.remove(names.level)
                country.save(update_fields=["levels_off"])
            if is_off or division not in self.study.divisions or country.name not in self.study.countries:
                self.study.divisions = sorted({*self.study.divisions, division})
                self.study.countries = [*self.study.countries, country.name]
                self.study.save(update_fields=["divisions"])
                lay_out_grid(self.study)
            cells = Cell.objects.select_related("country")
            self._cells[key] = cells.get(country=country, level=names.level, division=division)
        return self._cells[key]

    def institution(self, names: PlaceNames) -> Institution:
        if names not in self._institutions:
            jurisdiction = self.jurisdiction(names)
            name = names.institution or jurisdiction.title or f"Government of {jurisdiction.name}"
            institution, _ = Institution.objects.get_or_create(
                jurisdiction=jurisdiction, key=_key(name), defaults={"name": name, "short_name": names.short_name}
            )
            if names.short_name and not institution.short_name:
                keep_releases(self.study)
                institution.short_name = names.short_name
                institution.save(update_fields=["short_name"])
            institution.jurisdiction = jurisdiction
            self._institutions[names] = institution
        return self._institutions[names]

    def country(self, name: str) -> Jurisdiction:
        if name not in self._countries:
            _key(name)
            if not (country := find_country(self.study, name)):
                if len(several := split_countries(name)) > 1 and any(map(country_code, several)):
                    raise Refused(f"“{name}” is a list. Give one country here.")
                country = create_country(self.study, name)
            self._countries[name] = country
        return self._countries[name]

    def jurisdiction(self, names: PlaceNames) -> Jurisdiction:
        country = self.country(names.country)
        if names.level == Level.FEDERAL:
            return country
        # One file may call a place `new_york_city` and another New York. Whichever comes first, it is one place.
        if names.short_name and (names.state if names.level == Level.STATE else names.city):
            self._rename_short_named(country, names)
        elif names.short_name and (known := self._with_short_name(country, names)):
            if names.level == Level.STATE:
                return known
            names = replace(names, city=known.name, state=names.state or known.names[1])
        if names.level == Level.STATE:
            above = self._parents(country, country, names)
            return _place_under(self._state(country, names.state or _state_name(country.name, names), above), above)
        state = self._state(country, names.state, country) if names.state else None
        above = self._parents(country, state or country, names)
        return self._city(country, None if above == country else above, names)

    def _state(self, country: Jurisdiction, text: str, parent: Jurisdiction) -> Jurisdiction:
        """The study's state of that name, wherever it is, or else a new one under `parent`."""
        if (country.pk, text) not in self._states:
            name = canonical_state(country.name, text)
            self._states[country.pk, text] = find_state(country, text) or self._node(parent, Level.STATE, name)
        return self._states[country.pk, text]

    def _parents(self, country: Jurisdiction, above: Jurisdiction, names: PlaceNames) -> Jurisdiction:
        """The nearest of the places that `names.parent` puts under `above`, or else `above` itself."""
        if len(parents := parents_in(names.parent)) > MAX_DEPTH - 3:
            raise Refused(f"Give at most {MAX_DEPTH - 3} parents.")
        for name in parents:
            state = find_state(country, name)
            if state in above.lineage:
                continue
            if above.level != Level.LOCAL and (state or names.level == Level.STATE or _is_region(country, name)):
                above = _place_under(self._state(country, name, above), above)
            else:
                above = self._city(country, None if above == country else above, PlaceNames("", Level.LOCAL, city=name))
        return above

    @cached_property
    def _renamed_cities(self) -> list[Jurisdiction]:
        return list(self.study.jurisdictions.filter(level=Level.LOCAL).exclude(former_keys=[]).only("former_keys"))

    def _with_short_name(self, country: Jurisdiction, names: PlaceNames) -> Jurisdiction | None:
        body = Q(institutions__short_name__iexact=names.short_name)
        if names.institution:
            body &= Q(institutions__key=_key(names.institution))
        found = set(self._in(country, names).filter(body))
        return found.pop() if len(found) == 1 else None

    def _rename_short_named(self, country: Jurisdiction, names: PlaceNames) -> None:
        """Give its real name to a place that has so far had only the one made from its short name."""
        if names.level == Level.LOCAL:
            made_up, name = city_name(names.short_name), city_name(names.city)
        else:
            made_up, name = _state_name(country.name, replace(names, state="")), _state_name(country.name, names)
        if name == made_up or (names.level == Level.STATE and made_up in subdivisions_of(country.name)):
            return
        nodes = self._in(country, names)
        same_body = Q(institutions=None) | Q(institutions__key=name_key(names.institution))
        found = set(nodes.filter(same_body, name=made_up))
        if len(found) == 1 and not nodes.filter(key=_key(name)).exclude(name=made_up).exists():
            keep_releases(self.study)
            Jurisdiction.objects.filter(pk=found.pop().pk).update(name=name, key=_key(name))
            self._states.clear()

    def _in(self, country: Jurisdiction, names: PlaceNames) -> QuerySet[Jurisdiction]:
        """The country's jurisdictions at the level, without cities that are known to be in another state."""
        in_a_state = Q(parent__parent=country)
        if names.state:
            in_a_state &= Q(parent__key=name_key(canonical_state(country.name, names.state)))
        nodes = Jurisdiction.objects.filter(Q(parent=country) | in_a_state, level=names.level)
        return nodes.select_related("parent__parent")

    def _node(self, parent: Jurisdiction | None, level: Level, name: str) -> Jurisdiction:
        node, _ = Jurisdiction.objects.get_or_create(
            study=self.study, parent=parent, level=level, key=_key(name), defaults={"name": name}
        )
        node.parent = parent
        return node

    def _city(self, country: Jurisdiction, above: Jurisdiction | None, names: PlaceNames) -> Jurisdiction:
        typed = names.city or names.short_name or names.institution
        name = city_name(canonical_state(country.name, typed) if _SUBDIVISION_CODE.fullmatch(typed) else typed)
        if not name:
            raise Refused("A local page or question needs its city.")
        key = _key(name)
        renamed = [city.pk for city in self._renamed_cities if key in city.former_keys]
        cities = self.study.jurisdictions.filter(Q(key=key) | Q(pk__in=renamed), level=Level.LOCAL)
        namesakes = [city for city in cities.select_related("parent__parent") if city.lineage[-1] == country]
        # One file may know the city's state or county where another does not.
        within = [city for city in namesakes if above in city.lineage[1:]]
        if above and not within:
            within = [city for city in namesakes if city.parent in above.lineage[:-1] and city not in above.lineage]
        if len(within) == 1 or (len(namesakes) == 1 and (not above or not namesakes[0].names[1])):
            city = _place_under((within or namesakes)[0], above or country)
        elif above is None and len(namesakes) > 1 and all(city.parent != country for city in namesakes):
            raise Refused(f"The study has more than one {name} in {country.name}. Give the state.")
        else:
            city = self._node(above or country, Level.LOCAL, name)
        for title in (names.city, names.institution):
            if not city.title and _CITY_TITLE.fullmatch(title) and name_key(city_name(title)) == city.key:
                if city.institutions.exists():
                    keep_releases(self.study)
                city.title = title
                if city.name == city_name(names.short_name):  # The title has the accents that a short name lacks.
                    city.name = city_name(title)
        city.save()
        return city


def _place_under(node: Jurisdiction, above: Jurisdiction) -> Jurisdiction:
    """Put `above` over the node if that only adds to what is known of it."""
    if node in above.lineage or above in node.lineage:
        return node
    top = next(place for place in node.lineage if place.parent in above.lineage)
    fits = top == node or (top.level == Level.LOCAL and above.level == Level.STATE)
    if fits and not above.children.filter(level=top.level, key=top.key).exists():
        keep_releases(top.study)
        top.parent = above
        top.save(update_fields=["parent"])
    return node


def _is_region(country: Jurisdiction, name: str) -> bool:
    """Whether it is a known subdivision. Britain's are councils, below its four nations."""
    usual = canonical_state(country.name, name)
    is_council = country.country_code == "GB" and areas_above(country.name, usual)
    return usual in subdivisions_of(country.name) and not is_council


def _key(name: str) -> str:
    if len(name) > MAX_NAME or not name_key(name):
        raise Refused(f"“{name[:60]}” is not a name: it needs a letter or digit, and at most {MAX_NAME} characters.")
    return name_key(name)


def city_name(text: str) -> str:
    """ "City of Ottawa" and "ottawa" are both Ottawa."""
    name = tidy_name(text)
    titled = _CITY_TITLE.fullmatch(name) if len(name) <= MAX_NAME else None
    return titled[1] or titled[2] if titled else name


def _state_name(country: str, names: PlaceNames) -> str:
    """The authors' files name a state only through its institution."""
    if names.state:
        return canonical_state(country, names.state)
    for clue in (names.short_name, names.institution):
        if (state := canonical_state(country, _GOVERNMENT.sub("", name_key(clue)))) in subdivisions_of(country):
            return state
    if not names.short_name:
        raise Refused("A state-level page or question needs its state or province.")
    return tidy_name(names.short_name)
