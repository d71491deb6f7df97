"""Names of countries and their states, however people spell them."""

import re
import unicodedata
from functools import lru_cache

from civi.text import normalise_space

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
_SILENT_MARKS = frozenset(".'’‘ʻ`")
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


def canonical_country(text: str) -> str:
    """The usual name of a built-in country; any other name, tidied."""
    return _COUNTRY_BY_KEY.get(_joined_key(text)) or tidy_name(text)


def canonical_state(country: str, text: str) -> str:
    """The usual name of a built-in state, province or territory; any other name, tidied."""
    states = _STATE_BY_KEY.get(canonical_country(country), {})
    return states.get(_STATE_TITLE.sub("", name_key(text)).replace(" ", "")) or tidy_name(text)


def states_of(country: str) -> list[str]:
    """The built-in states, provinces and territories in alphabetical order; none for another country."""
    return sorted(STATES.get(canonical_country(country), {}).values())
