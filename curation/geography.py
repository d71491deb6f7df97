"""Names of countries and their states, however people spell them."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

from civi.text import normalise_space
from curation import _iso3166
from curation._iso3166 import Area

# Each state under its postal code.
STATES: dict[str, dict[str, str]] = {
    "Australia": {
        "ACT": "Australian Capital Territory", "NSW": "New South Wales", "NT": "Northern Territory",
        "QLD": "Queensland", "SA": "South Australia", "TAS": "Tasmania", "VIC": "Victoria", "WA": "Western Australia",
    },
    "Canada": {
        "AB": "Alberta", "BC": "British Columbia", "MB": "Manitoba", "NB": "New Brunswick",
        "NL": "Newfoundland and Labrador", "NT": "Northwest Territories", "NS": "Nova Scotia", "NU": "Nunavut",
        "ON": "Ontario", "PE": "Prince Edward Island", "QC": "Quebec", "SK": "Saskatchewan", "YT": "Yukon",
    },
    "United States": {
        "AL": "Alabama", "AK": "Alaska", "AS": "American Samoa", "AZ": "Arizona", "AR": "Arkansas", "CA": "California",
        "CO": "Colorado", "CT": "Connecticut", "DE": "Delaware", "DC": "District of Columbia", "FL": "Florida",
        "GA": "Georgia", "GU": "Guam", "HI": "Hawaii", "ID": "Idaho", "IL": "Illinois", "IN": "Indiana", "IA": "Iowa",
        "KS": "Kansas", "KY": "Kentucky", "LA": "Louisiana", "ME": "Maine", "MD": "Maryland", "MA": "Massachusetts",
        "MI": "Michigan", "MN": "Minnesota", "MS": "Mississippi", "MO": "Missouri", "MT": "Montana", "NE": "Nebraska",
        "NV": "Nevada", "NH": "New Hampshire", "NJ": "New Jersey", "NM": "New Mexico", "NY": "New York",
        "NC": "North Carolina", "ND": "North Dakota", "MP": "Northern Mariana Islands", "OH": "Ohio", "OK": "Oklahoma",
        "OR": "Oregon", "PA": "Pennsylvania", "PR": "Puerto Rico", "RI": "Rhode Island", "SC": "South Carolina",
        "SD": "South Dakota", "TN": "Tennessee", "TX": "Texas", "VI": "U.S. Virgin Islands", "UT": "Utah",
        "VT": "Vermont", "VA": "Virginia", "WA": "Washington", "WV": "West Virginia", "WI": "Wisconsin",
        "WY": "Wyoming",
    },
}  # fmt: skip

_COUNTRY_ALIASES = {
    "Australia": ["AU", "AUS", "Commonwealth of Australia", "Australie"],
    "Canada": ["CA", "CAN"],
    "United States": ["US", "USA", "United States of America", "The United States", "États-Unis"],
}

_STATE_ALIASES = {
    "Canada": {
        "Colombie-Britannique": "BC", "Nouveau-Brunswick": "NB", "Newfoundland": "NL", "NF": "NL", "Nfld": "NL",
        "Terre-Neuve-et-Labrador": "NL", "NWT": "NT", "Territoires du Nord-Ouest": "NT", "Nouvelle-Écosse": "NS",
        "Ont": "ON", "PEI": "PE", "Île-du-Prince-Édouard": "PE", "PQ": "QC", "Que": "QC", "Sask": "SK", "Alta": "AB",
        "Yukon Territory": "YT", "YK": "YT",
    },
    "United States": {
        "Washington DC": "DC", "Virgin Islands": "VI", "USVI": "VI", "New York State": "NY", "Washington State": "WA",
    },
}  # fmt: skip

_STATE_TITLE = re.compile(r"^(?:the )?(?:(?:state|province|commonwealth|territory) (?:of|de|du) )?")
_AREA_TITLE = re.compile(r"^(?:county|co|land|freistaat|region|departement|provincia de) | (?:county|region)$")
_PAPER_CODES = {"Australia": "AU", "Canada": "CA", "United States": "US"}
_MOST_COMMAS_IN_A_NAME = 2
_SILENT_MARKS = frozenset(".'’‘ʻ`")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_SMALL_WORDS = frozenset({"and", "of", "the", "de", "du", "la"})


@lru_cache(maxsize=4096)
def name_key(text: str) -> str:
    """What two spellings of one name share: "Trois-Rivières" and "trois_rivieres" both give "trois rivieres"."""
    kept: list[str] = []
    for character in unicodedata.normalize("NFKD", text.replace("&", " and ")).casefold():
        kind = unicodedata.category(character)
        # Only Latin accents are dropped: in other scripts a mark is a vowel or makes another letter.
        is_accent = kind == "Mn" and bool(kept) and kept[-1].isascii()
        if not (is_accent or kind == "Cf" or character in _SILENT_MARKS):
            kept.append(character if kind[0] in "LMN" else " ")
    return unicodedata.normalize("NFC", normalise_space("".join(kept)))


def _joined_key(text: str) -> str:
    return name_key(text).replace(" ", "")


_COUNTRY_BY_KEY = {
    _joined_key(spelling): country for country, aliases in _COUNTRY_ALIASES.items() for spelling in (country, *aliases)
}
_STATE_BY_KEY = {
    country: {_joined_key(spelling): name for code, name in states.items() for spelling in (code, name)}
    | {_joined_key(_PAPER_CODES[country] + code): name for code, name in states.items()}
    | {_joined_key(alias): states[code] for alias, code in _STATE_ALIASES.get(country, {}).items()}
    for country, states in STATES.items()
}


def tidy_name(text: str) -> str:
    """ "new_zealand" becomes "New Zealand". A name that has capitals keeps them as they are."""
    name = normalise_space(text.replace("_", " "))
    if not name.islower():
        return name
    return " ".join(
        word if position and word in _SMALL_WORDS else "-".join(part.capitalize() for part in word.split("-"))
        for position, word in enumerate(name.split())
    )


def _by_spelling(areas: Sequence[Area]) -> dict[str, Area]:
    """Of two areas with one spelling, the earlier has it."""
    named = [(text, area) for area in reversed(areas) for text in (area.name, *area.spellings)]
    spelt_out = [(text.lower().translate(_UMLAUTS), area) for text, area in named if not text.isascii()]
    return {_joined_key(text): area for text, area in spelt_out + named}


@cache
def _countries(*, translated: bool) -> dict[str, Area]:
    return _by_spelling(_iso3166.countries(translated=translated))


@cache
def _subdivisions(code: str) -> dict[str, Area]:
    """A province that shares a name with its region, as Madrid does, is taken for the region."""
    areas = _by_spelling(_iso3166.subdivisions(code)) if code else {}
    return {spelling: areas[_joined_key(area.name)] for spelling, area in areas.items()}


@lru_cache(maxsize=4096)
def _country(text: str) -> Area | None:
    if not (key := _joined_key(text)):
        return None
    if name := _COUNTRY_BY_KEY.get(key):
        return Area(_PAPER_CODES[name], name, ())
    english = _countries(translated=False)
    without_article = name_key(text).removeprefix("the ").replace(" ", "")
    return english.get(key) or english.get(without_article) or _countries(translated=True).get(key)


@lru_cache(maxsize=4096)
def _subdivision(country: str, text: str) -> Area | None:
    if not (key := name_key(text)):
        return None
    areas, untitled = _subdivisions(country_code(country)), _STATE_TITLE.sub("", key)
    spellings = (spelling.replace(" ", "") for spelling in (key, untitled, _AREA_TITLE.sub("", untitled)))
    return next((areas[spelling] for spelling in spellings if spelling in areas), None)


def country_code(text: str) -> str:
    """The ISO 3166-1 alpha-2 code of a country in any spelling, or "" for a made-up one."""
    return found.code if (found := _country(text)) else ""


def canonical_country(text: str) -> str:
    """The English name of a country, from its code, name or own-language name; any other name, tidied."""
    return found.name if (found := _country(text)) else tidy_name(text)


def split_countries(text: str) -> list[str]:
    """ "New Zealand, Germany" is two countries, and "Korea, Republic of" is one."""
    parts, names = [part for part in map(str.strip, re.split(r"[,;\n]", text)) if part], list[str]()
    while parts:
        lengths = range(min(len(parts), _MOST_COMMAS_IN_A_NAME + 1), 1, -1)
        length = next((length for length in lengths if _country(", ".join(parts[:length]))), 1)
        name, parts = ", ".join(parts[:length]).removeprefix("and "), parts[length:]
        joined = re.split(r" and | ?[&/] ?", name)
        names += joined if not _country(name) and all(map(_country, joined)) else [name]
    return names


def _known_state(country: str, text: str) -> str:
    if (name := canonical_country(country)) in STATES:
        return _STATE_BY_KEY[name].get(_STATE_TITLE.sub("", name_key(text)).replace(" ", ""), "")
    return found.name if (found := _subdivision(name, text)) else ""


def canonical_state(country: str, text: str) -> str:
    """The usual name of a country's subdivision, from its code or a name; any other name, tidied."""
    return _known_state(country, text) or tidy_name(text)


def is_unknown_state(country: str, text: str) -> bool:
    """Whether the country's subdivisions are known, and this is none of them."""
    return not _known_state(country, text) and bool(subdivisions_of(country))


def areas_above(country: str, state: str) -> list[str]:
    """The subdivisions that ISO 3166-2 puts this one in, from the top down: England, for Kent."""
    area = None if canonical_country(country) in STATES else _subdivision(country, state)
    parent = _subdivision(country, area.parent) if area else None
    return [*areas_above(country, parent.code), parent.name] if parent else []


def states_of(country: str) -> list[str]:
    """The states, provinces and territories of the paper's three countries, in alphabetical order; none for another."""
    return sorted(STATES.get(canonical_country(country), {}).values())


def subdivisions_of(country: str) -> list[str]:
    """The known subdivisions of any country, at every depth, in alphabetical order."""
    return states_of(country) or sorted({area.name for area in _subdivisions(country_code(country)).values()})


def parents_in(text: str) -> list[str]:
    """The names in a file's `parent`, such as "Maidstone; Kent", from the top down."""
    return [name for name in map(str.strip, reversed(text.split(";"))) if name]
