"""The quote check, and where quotes stand in their page. Only differences in white space are forgiven."""

from collections.abc import Iterable

from civi.text import normalise_space


def missing_quotes(quotes: Iterable[str], text: str) -> list[str]:
    """The quotes, as given, that are empty or not in the text."""
    page = normalise_space(text)
    return [quote for quote in quotes if not (wanted := normalise_space(quote)) or wanted not in page]


def locate(quotes: Iterable[str], text: str) -> list[tuple[int, int, int]]:
    """(start, end, quote number from 1) in `text` for the first occurrence of each quote that is there."""
    page = normalise_space(text)

    def in_text(position: int) -> int:
        from_its_word = text.split(maxsplit=page.count(" ", 0, position))[-1]
        return len(text) - len(from_its_word) + position - (page.rfind(" ", 0, position) + 1)

    spans = []
    for number, quote in enumerate(quotes, 1):
        wanted = normalise_space(quote)
        if wanted and (start := page.find(wanted)) >= 0:
            spans.append((in_text(start), in_text(start + len(wanted) - 1) + 1, number))
    return spans


def lines_holding(quotes: Iterable[str], text: str) -> set[str]:
    """The whole lines of `text` that these quotes are on."""
    lines: set[str] = set()
    for start, end, _ in locate(quotes, text):
        lines.update((text[:start].rpartition("\n")[2] + text[start:end] + text[end:].partition("\n")[0]).split("\n"))
    return lines
