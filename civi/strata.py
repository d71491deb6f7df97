"""The axes of a study's grid: functions of government and levels of government."""

import re
import unicodedata

from django.db import models

from civi.errors import Refused

DIVISIONS = {
    "01": "General public services",
    "02": "Defence",
    "03": "Public order and safety",
    "04": "Economic affairs",
    "05": "Environmental protection",
    "06": "Housing and community amenities",
    "07": "Health",
    "08": "Recreation, culture and religion",
    "09": "Education",
    "10": "Social protection",
}
PAPER_DIVISIONS = ["03", "04", "07", "10"]
PAPER_COUNTRIES = ["Australia", "Canada", "United States"]


class Level(models.TextChoices):
    FEDERAL = "federal", "Federal"
    STATE = "state", "State or province"
    LOCAL = "local", "Local"


def _words(text: str) -> str:
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.lower()))
    return " ".join(word for word in re.findall(r"[a-z]+", unaccented) if word not in ("and", "or"))


_DIVISION_BY_NAME = {_words(name): code for code, name in DIVISIONS.items()} | {"defense": "02"}
_LEVEL_BY_WORD = {
    **dict.fromkeys(["federal", "national"], Level.FEDERAL),
    **dict.fromkeys(["state", "provincial", "province", "territorial", "territory"], Level.STATE),
    **dict.fromkeys(["local", "municipal", "municipality", "city"], Level.LOCAL),
    **dict.fromkeys(["central", "bund"], Level.FEDERAL),
    **dict.fromkeys(["land", "lander", "bundesland", "canton", "region", "regional", "departement"], Level.STATE),
    **dict.fromkeys(["council", "commune", "gemeinde", "kommune", "municipio", "town"], Level.LOCAL),
    **dict.fromkeys(["devolved", "comunidad", "autonoma"], Level.STATE),
    **dict.fromkeys(["county", "borough", "kreis", "landkreis", "stadt", "ville", "ayuntamiento"], Level.LOCAL),
}


def parse_division(text: str) -> str:
    """The COFOG code for `03`, `3`, `7.0`, `Health` or `07 — Health`."""
    number = re.match(r"\s*(?:cofog\s*)?(\d+)(?:[.,]0+)?(?![.,]?\d)", text, re.IGNORECASE)
    named = _DIVISION_BY_NAME.get(_words(text))
    code = number[1].zfill(2) if number else named
    if code not in DIVISIONS:
        raise Refused(f"“{text}” is not a COFOG division. Give a code from 01 to 10, or a name such as Health.")
    if named and named != code:
        raise Refused(f"“{text}” gives two COFOG divisions: {code} is {DIVISIONS[code]}.")
    return code


def parse_level(text: str) -> Level:
    levels = {_LEVEL_BY_WORD.get(word) for word in _words(text).split()}
    if len(levels) != 1 or (level := levels.pop()) is None:
        raise Refused(f"“{text}” is not a level of government. Give federal, state or local.")
    return level
