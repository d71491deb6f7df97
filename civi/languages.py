"""Languages of pages and questions, stored as BCP 47 tags such as `fr` or `fr-CA`. "" means not known.

Names and writing directions come from the Unicode CLDR, through Babel.
"""

import re
import unicodedata
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from civi.errors import Refused

if TYPE_CHECKING:
    from babel import Locale

MAX_TAG_LENGTH = 35
NOT_STATED = "Not stated"

_TAG = re.compile(r"([a-z]{2,3})(?:-([a-z]{4}))?(?:-([a-z]{2}|\d{3}))?(?:-[a-z\d]{1,8})*", re.ASCII)
_NAME_AND_PLACE = re.compile(r"([^(,]+)[(,]([^()]+)\)?")
_NO_LANGUAGE = ("", "und", "mul", "zxx", "na", "n/a", "nan", "none", "null", "unknown", "not stated", "-")
_RIGHT_TO_LEFT_SCRIPTS = ("Adlm", "Arab", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa")
_NAMED_IN = ("en", "fr", "de", "es", "it", "pt", "nl")
_DATE_IN_WORDS = re.compile(r"(\d\d?)(?:\.|er|º)?[\s-]+(?:de )?([^\W\d]+)\.?[\s-]+(?:del? )?(\d{4})\b", re.IGNORECASE)


@lru_cache(maxsize=1024)
def parse_language(text: str) -> str:
    """The tag for a language as people type it: fr, fr_CA, fra, French, français or French (Canada)."""
    typed = _folded(text[:100])
    if typed in _NO_LANGUAGE:
        return ""
    if tag := declared_language(typed) or _named(typed):
        return tag
    raise Refused(
        f"“{text[:60]}” is not one known language. Give a code such as fr or fr-CA, or a name such as French."
    )


def declared_language(text: str) -> str:
    """The tag in its usual spelling, without variants and extensions, or "" if the text is not a language's tag."""
    from babel.core import get_global

    if not (found := _TAG.fullmatch(text[:100].strip().lower().replace("_", "-"))):
        return ""
    language, script, region = found[1], (found[2] or "").title(), (found[3] or "").upper()
    english = _locale("en")
    if len(language) == 3 or language not in english.languages:
        language = get_global("language_aliases").get(language, language).partition("_")[0]
    if language not in english.languages or language in _NO_LANGUAGE:
        return ""
    region = "GB" if region == "UK" else region
    return "-".join([language, *[script] * (script in english.scripts), *[region] * (region in english.territories)])


def primary_language(tag: str) -> str:
    """`fr` for `fr-CA`."""
    return tag.partition("-")[0]


@cache
def language_name(tag: str) -> str:
    """The language's name in English, such as "French (Canada)"."""
    if not tag:
        return NOT_STATED
    english, (language, *rest) = _locale("en"), tag.split("-")
    details = ", ".join(english.scripts.get(part) or english.territories.get(part, part) for part in rest)
    return english.languages.get(language, language) + (f" ({details})" if details else "")


@cache
def direction(tag: str) -> str:
    """The value for HTML's `dir`. Without a language it is `auto`, which goes by the text's first letter."""
    from babel.core import get_global

    if not tag:
        return "auto"
    likely = get_global("likely_subtags").get(primary_language(tag), "")
    script = next((part for part in [*tag.split("-"), *likely.split("_")] if len(part) == 4), "")
    return "rtl" if script in _RIGHT_TO_LEFT_SCRIPTS else "ltr"


def with_iso_date(text: str) -> str:
    """The text, with a date such as `14. März 2026` or `14 de marzo de 2026` at its start rewritten as `2026-03-14`."""
    if (found := _DATE_IN_WORDS.match(text)) and (month := _months_by_name().get(_folded(found[2]))):
        return f"{found[3]}-{month:02}-{int(found[1]):02}{text[found.end() :]}"
    return text


@cache
def _months_by_name() -> dict[str, int]:
    forms = (_locale(code).months["format"][width] for code in _NAMED_IN for width in ("wide", "abbreviated"))
    return {_folded(name).rstrip("."): number for names in forms for number, name in names.items()}


def _named(typed: str) -> str:
    if tag := _tags_by_name().get(typed):
        return tag
    if (found := _NAME_AND_PLACE.fullmatch(typed)) and (tag := _named(found[1].strip())):
        detail, locales = found[2].strip(), [_locale("en"), _locale(primary_language(tag))]
        if primary_language(declared_language(detail)) == tag:  # French (fr-CA)
            return declared_language(detail)
        for names in [names for locale in locales for names in (locale.territories, locale.scripts)]:
            if code := next((code for code, name in names.items() if detail in (_folded(name), code.lower())), ""):
                return declared_language(f"{tag}-{code}")
        return ""
    return _tags_by_own_name().get(typed, "")


@cache
def _tags_by_name() -> dict[str, str]:
    names = [item for code in reversed(_NAMED_IN) for item in _locale(code).languages.items()]
    return {_folded(name): declared_language(code) for code, name in names}


@cache
def _tags_by_own_name() -> dict[str, str]:
    """Of the languages with a two-letter code. It reads a file for each, so it is tried last."""
    codes = [code for code in map(str, _locale("en").languages) if len(code) == 2]
    return {_folded(name): code for code in codes if (name := _locale(code).languages.get(code))}


def _locale(code: str) -> "Locale":
    from babel import Locale, localedata

    return Locale(code if localedata.exists(code) else "en")


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return " ".join("".join(letter for letter in letters if not unicodedata.combining(letter)).split())
