"""Making a known defect in a question. Nothing here depends on its language."""

import re
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, NamedTuple

from curation.models import Jurisdiction
from validation.letters import LETTERS
from validation.models import PlantedFault, Question
from validation.quotes import missing_quotes

_Kind = PlantedFault.Kind
_NUMBER = re.compile(r"[0-9]+")
_LONG_WORD = re.compile(r"[^\W\d_]{5,}")
_Change = tuple[dict[str, Any], str]


class Material(NamedTuple):
    """What wrong values are taken from."""

    places: Sequence[Jurisdiction]
    references: Sequence[tuple[int, str, str]]
    """Open questions' pages, languages and reference answers."""
    random: Random


def make_fault(question: Question, kinds: Sequence[str], material: Material) -> PlantedFault | None:
    """An unsaved fault of the first of `kinds` that the question allows."""
    for kind in kinds:
        if made := _MAKERS[kind](question, material):
            return PlantedFault(question=question, kind=kind, changes=made[0], description=made[1])
    return None


def _wrong_gold(question: Question, material: Material) -> _Change | None:
    wrong = [letter for letter in LETTERS[: len(question.options)] if letter not in question.answer]
    if not wrong or not question.answer:
        return None
    right, instead = material.random.choice(question.answer), material.random.choice(wrong)
    answer = "".join(sorted(question.answer.replace(right, instead)))
    return {"answer": answer}, f"{instead} is marked as gold in place of {right}."


def _wrong_reference(question: Question, material: Material) -> _Change | None:
    if not question.is_open:
        return None
    if changed := _other_number(question.reference, material.random):
        return {"reference": changed[0]}, f"The reference answer says {changed[1]}."
    own = question.reference.casefold()
    others = [
        text
        for page, language, text in material.references
        if page != question.page_id and language == question.language
        if text.casefold() not in own and own not in text.casefold()
    ]
    if not others:
        return None
    return {"reference": material.random.choice(others)}, "The reference answer belongs to another page’s question."


def _another_place(question: Question, material: Material) -> _Change | None:
    own = question.jurisdiction
    apart = [
        place
        for place in material.places
        if place.name != own.name and place not in own.lineage and own not in place.lineage
    ]
    if not apart:
        return None
    # A place abroad would give the copy away, by its language and by the cell that it is in.
    near = [place for place in apart if place.lineage[-1] == own.lineage[-1]] or apart
    other = material.random.choice([place for place in near if place.level == own.level] or near)
    stem, named = re.subn(rf"(?<!\w){re.escape(own.name)}(?!\w)", lambda _: other.name, question.stem)
    changes = {"stem": stem} if named else {"place": [other.name, other.full_name]}
    return changes, f"It is asked of {other.name}, and its page is {own.name}’s."


def _altered_quote(question: Question, material: Material) -> _Change | None:
    if not question.snapshot or not question.quotes:
        return None
    text, quotes = question.snapshot.text, list(question.quotes)
    index = material.random.randrange(len(quotes))
    changed = _other_number(quotes[index], material.random) or _other_word(quotes[index], text, material.random)
    if not changed or not missing_quotes([changed[0]], text):
        return None
    quotes[index] = changed[0]
    return {"quotes": quotes}, f"Quote {index + 1} says {changed[1]}."


def _other_number(text: str, random: Random) -> tuple[str, str] | None:
    """It keeps the number's length, and changes a year's last digit and anything else's first."""
    if not (numbers := [found for found in _NUMBER.finditer(text) if not found[0].startswith("0")]):
        return None
    found = random.choice(numbers)
    at = 3 if re.fullmatch(r"(19|20)\d\d", found[0]) else 0
    digit = int(found[0][at])
    other = random.choice([near for near in range(digit - 2, digit + 3) if near != digit and 1 <= near <= 9])
    return _replaced(found, f"{found[0][:at]}{other}{found[0][at + 1 :]}")


def _other_word(quote: str, page: str, random: Random) -> tuple[str, str] | None:
    """A word of the page takes the place of one of the quote's. A like ending tends to keep the grammar."""
    words, others = list(_LONG_WORD.finditer(quote)), set(_LONG_WORD.findall(page))
    if not words:
        return None
    found = random.choice(words)
    unused = sorted(word for word in others if word.casefold() not in quote.casefold())
    alike = [word for word in unused if (word[-2:], word.islower()) == (found[0][-2:], found[0].islower())]
    return _replaced(found, random.choice(alike or unused)) if unused else None


def _replaced(found: re.Match[str], other: str) -> tuple[str, str]:
    return found.string[: found.start()] + other + found.string[found.end() :], f"“{other}” for “{found[0]}”"


_MAKERS: dict[str, Callable[[Question, Material], _Change | None]] = {
    _Kind.GOLD: _wrong_gold,
    _Kind.REFERENCE: _wrong_reference,
    _Kind.PLACE: _another_place,
    _Kind.QUOTE: _altered_quote,
}
