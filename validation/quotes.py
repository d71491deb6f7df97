"""The quote check, and where quotes stand in their page.

A quote must match whole words and figures. Only white space and the style of quotation marks may differ.
"""

from collections.abc import Iterable

from civi.words import SearchableText


def missing_quotes(quotes: Iterable[str], text: str) -> list[str]:
    """The quotes, as given, that are empty or not in the text."""
    page = SearchableText(text)
    return [quote for quote in quotes if quote not in page]


def locate(quotes: Iterable[str], text: str) -> list[tuple[int, int, int]]:
    """(start, end, quote number from 1) in `text` for the first occurrence of each quote that is there."""
    page = SearchableText(text)
    return [(*span, number) for number, quote in enumerate(quotes, 1) if (span := page.span(quote))]


def lines_holding(quotes: Iterable[str], text: str) -> set[str]:
    """The whole lines of `text` that these quotes are on."""
    lines: set[str] = set()
    for start, end, _ in locate(quotes, text):
        lines.update((text[:start].rpartition("\n")[2] + text[start:end] + text[end:].partition("\n")[0]).split("\n"))
    return lines
