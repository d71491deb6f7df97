"""The automatic checks. Each returns what is wrong, or "" if nothing is."""

from collections.abc import Sequence

from civi.text import normalise_space
from validation.letters import LETTERS
from validation.quotes import missing_quotes
from validation.select_all import SELECT_ALL

MAX_REFERENCE = 5000


def structural_fault(*, stem: str, options: Sequence[str], answer: str, labels: Sequence[str] = LETTERS) -> str:
    if not stem.strip():
        return "The question is empty."
    if len(options) != len(LETTERS):
        return f"There are {len(options)} options, not {len(LETTERS)}."
    if sorted(labels) != list(LETTERS):
        return "The options are not labelled A to H, once each."
    seen: dict[str, str] = {}
    for letter, option in zip(labels, options, strict=True):
        if not (text := normalise_space(option).lower()):  # Not casefold: Maße is not Masse.
            return f"Option {letter} is empty."
        if text in seen:
            return f"Options {seen[text]} and {letter} are the same."
        seen[text] = letter
    if not answer:
        return "No option is marked correct."
    if not set(answer) <= set(LETTERS):
        return "The answer names a letter outside A to H."
    return ""


def open_fault(*, stem: str, reference: str) -> str:
    """The structural check of an open question."""
    if not stem.strip():
        return "The question is empty."
    if SELECT_ALL.search(stem):
        return "An open question has no options, so it cannot say “Select all that apply”."
    if not reference.strip():
        return "There is no reference answer."
    if len(reference) > MAX_REFERENCE:
        return f"A reference answer may have at most {MAX_REFERENCE:,} characters."
    return ""


def quote_fault(*, quotes: Sequence[str], text: str) -> str:
    if not any(quote.strip() for quote in quotes):
        return "There is no supporting quote."
    if missing := missing_quotes(quotes, text):
        if missing[0].strip() and normalise_space(missing[0]) in normalise_space(text):
            return f"This quote starts or ends inside a word or figure of the page: “{missing[0]}”"
        return f"This quote is not on the page: “{missing[0]}”"
    return ""


def quotes_found(quotes: Sequence[str], text: str) -> bool | None:
    return not missing_quotes(quotes, text) if quotes else None
