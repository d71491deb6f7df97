"""ISO 3166's countries and subdivisions, from pycountry, with every spelling that each is known by."""

import gettext
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

# The countries in which each of pycountry's languages is official.
_SPOKEN_IN = {
    "af": "ZA", "am": "ET", "ar": "AE BH DZ EG IQ JO KW LB LY MA MR OM PS QA SA SD SY TD TN YE", "az": "AZ", "be": "BY",
    "bg": "BG", "bn": "BD", "bs": "BA", "ca": "AD ES", "cs": "CZ", "cy": "GB", "da": "DK GL", "dz": "BT", "el": "CY GR",
    "et": "EE", "eu": "ES", "fa": "AF IR", "fi": "FI", "fo": "FO", "ga": "IE", "gl": "ES", "he": "IL", "hi": "IN",
    "hr": "BA HR", "hu": "HU", "hy": "AM", "id": "ID", "is": "IS", "it": "CH IT SM VA", "ja": "JP", "ka": "GE",
    "kk": "KZ", "km": "KH", "ko": "KP KR", "ky": "KG", "lo": "LA", "lt": "LT", "lv": "LV", "mi": "NZ", "mk": "MK",
    "mn": "MN", "ms": "BN MY SG", "mt": "MT", "my": "MM", "nb_NO": "NO", "ne": "NP", "nl": "BE NL SR", "nn": "NO",
    "pl": "PL", "ps": "AF", "pt": "AO BR CV GW MZ PT ST TL", "ro": "MD RO", "ru": "BY KG KZ RU", "rw": "RW", "si": "LK",
    "sk": "SK", "sl": "SI", "so": "SO", "sq": "AL", "sr": "BA ME RS", "sr@latin": "BA ME RS", "sv": "AX FI SE",
    "sw": "KE TZ", "ta": "LK SG", "tg": "TJ", "th": "TH", "ti": "ER", "tk": "TM", "tl": "PH", "tr": "CY TR", "uk": "UA",
    "ur": "PK", "uz": "UZ", "vi": "VN", "zh_CN": "CN SG", "zh_HK": "HK MO", "zh_TW": "TW",
}  # fmt: skip
_READ_EVERYWHERE = ("en", "de", "es", "fr")

# Where ISO's name is not the one that people use.
_USUAL_NAMES = {
    "BN": "Brunei", "CD": "Democratic Republic of the Congo", "FK": "Falkland Islands", "FM": "Micronesia",
    "PS": "Palestine", "RU": "Russia", "VA": "Vatican City", "VG": "British Virgin Islands",
    "VI": "U.S. Virgin Islands", "FR-GES": "Grand Est", "FR-PDL": "Pays de la Loire", "FR-973": "Guyane",
    "IE-C": "Connacht", "NZ-WGN": "Wellington",
}  # fmt: skip
_OTHER_NAMES = {
    "CH": "Confoederatio Helvetica", "CI": "Ivory Coast", "CV": "Cape Verde", "DE": "BRD", "GR": "Hellas",
    "GB": "UK|Great Britain|Britain|Grande-Bretagne|Großbritannien", "IE": "Republic of Ireland|Éire", "IN": "Bharat",
    "JP": "Nippon|Nihon", "MM": "Burma", "NL": "Holland", "NZ": "Aotearoa|Aotearoa New Zealand", "RU": "Россия",
    "SZ": "Swaziland", "TR": "Turkey", "AE": "UAE", "DE-NW": "NRW|North Rhine-Westphalia", "DE-BY": "Bavaria",
    "DE-HE": "Hesse", "DE-NI": "Lower Saxony", "DE-RP": "Rhineland-Palatinate", "DE-SN": "Saxony",
    "DE-ST": "Saxony-Anhalt", "DE-TH": "Thuringia", "DE-MV": "Mecklenburg-Western Pomerania", "ES-AN": "Andalusia",
    "ES-CT": "Catalonia", "ES-PV": "Basque Country|Euskadi", "ES-CN": "Canary Islands", "ES-IB": "Balearic Islands",
    "ES-NC": "Navarre", "ES-VC": "Comunitat Valenciana|Valencian Community", "ES-MD": "Community of Madrid",
    "ES-CL": "Castile and León", "FR-BRE": "Brittany", "FR-NOR": "Normandy", "FR-20R": "Corsica", "FR-PAC": "PACA",
    "GB-SCT": "Alba",
}  # fmt: skip
_BRACKETED = re.compile(r"(.+?)(?: \[(.+?)(?: [A-Z]{2}-\w+)?\])?")
_INVERTED = re.compile(r"(.+), (.+ (?:of|de)|The|County|Comunidad)")


class Area(NamedTuple):
    code: str
    name: str
    spellings: tuple[str, ...]
    parent: str = ""
    """The code of the subdivision that this one lies in."""


def _translations(domain: str, country: str, names: list[str]) -> Iterator[str]:
    for language in (*(name for name, codes in _SPOKEN_IN.items() if country in codes), *_READ_EVERYWHERE):
        yield from map(_catalogue(domain, language).gettext, names)


@cache
def _catalogue(domain: str, language: str) -> gettext.NullTranslations:
    import pycountry

    return gettext.translation(domain, pycountry.LOCALES_DIR, [language], fallback=True)


def _other_names(code: str) -> list[str]:
    return _OTHER_NAMES[code].split("|") if code in _OTHER_NAMES else []


@cache
def countries(*, translated: bool) -> list[Area]:
    """Reading the translations is the slow part, and most names are found without them."""
    import pycountry

    found = []
    for country in pycountry.countries:
        code = country.alpha_2
        names = [text for field, text in dict(country).items() if field.endswith("name")]
        usual = _USUAL_NAMES.get(code) or dict(country).get("common_name", country.name)
        foreign = _translations("iso3166-1", code, names) if translated else ()
        found.append(Area(code, usual, (code, country.alpha_3, *names, *_other_names(code), *foreign)))
    return found


@cache
def subdivisions(country: str) -> list[Area]:
    """The subdivisions of the country with this code. Those directly under it come first."""
    import pycountry

    areas = [_subdivision(entry) for entry in pycountry.subdivisions.get(country_code=country) or ()]
    return sorted(areas, key=lambda area: (bool(area.parent), area.code))


def _subdivision(entry: Any) -> Area:
    """ISO writes "Wales [Cymru GB-CYM]" and "Madrid, Comunidad de"."""
    spellings: list[str] = []
    for text in (entry.name, *_translations("iso3166-2", entry.country_code, [entry.name])):
        parts = _BRACKETED.fullmatch(text)
        for name in filter(None, parts.groups() if parts else ()):
            inverted = _INVERTED.fullmatch(name)
            spellings += [f"{inverted[2]} {inverted[1]}", inverted[1], name] if inverted else [name]
    usual = _USUAL_NAMES.get(entry.code, spellings[0])
    codes = entry.code, entry.code.partition("-")[2]
    return Area(entry.code, usual, (*codes, *spellings, *_other_names(entry.code)), entry.parent_code or "")
