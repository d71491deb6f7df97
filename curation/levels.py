"""What each country calls its levels of government."""

from collections.abc import Iterable, Mapping

from civi.errors import Refused
from civi.strata import Level, parse_level
from curation.geography import country_code, name_key

MAX_LEVEL_NAME = 60

_USUAL = {
    "DE": ("Federal", "Land", "Municipality"),
    "ES": ("National", "Autonomous community", "Municipality"),
    "FR": ("National", "Région or département", "Commune"),
    "GB": ("National", "Nation", "Council"),
    "IE": ("National", "Region", "Council"),
    "NZ": ("National", "Region", "Council"),
}
_FEDERATIONS = "AE AR AT AU BA BE BR CA CH ET FM IN IQ KM KN MX MY NG NP PK RU SD SO SS US VE"


def usual_level_names(country: str) -> dict[str, str]:
    """What a new country starts with, by level. A federation or a made-up country has the paper's names."""
    if not (code := country_code(country)) or code in _FEDERATIONS.split():
        return {}
    return own_level_names(dict(zip(Level.values, _USUAL.get(code, ("National", "Regional", "Local")), strict=True)))


def own_level_names(names: Mapping[str, str]) -> dict[str, str]:
    """The country's names for its levels: only those that are not the paper's."""
    return {level: name for level, name in names.items() if name and name != Level(level).label}


def check_level_names(names: Mapping[str, str]) -> None:
    """Files may give a level by its name, so no name may stand for two."""
    for level, name in names.items():
        if len(name) > MAX_LEVEL_NAME or not name_key(name):
            raise Refused(f"A level’s name needs a letter or digit, and at most {MAX_LEVEL_NAME} characters.")
        others = [text for other in Level if other != level for text in (other, names.get(other, other.label))]
        if name_key(name) in map(name_key, others):
            raise Refused(f"“{name}” already means another level.")


def level_named(text: str, names: Mapping[str, str]) -> Level:
    """The level that a country with these names calls so, or else the one that the word usually means."""
    named = (Level(level) for level, name in names.items() if name_key(name) == name_key(text))
    return next(named, None) or parse_level(text)


def shared_level_name(level: str, names: Iterable[str]) -> str:
    """A heading for one level of several countries, which call it by these names."""
    if len(distinct := set(names)) == 1:
        return distinct.pop()
    mixed = {Level.FEDERAL: "National", Level.STATE: "State or region"} if distinct else {}
    return mixed.get(Level(level), Level(level).label)
