"""What a failure's trace was taken to show."""

from collections.abc import Iterable, Sequence

from civi.compat._rules_0_1.addresses import page_key
from civi.text import normalise_space


def includes_page(urls: Iterable[str], gold_urls: Iterable[str]) -> bool:
    return not {page_key(url) for url in gold_urls}.isdisjoint(map(page_key, urls))


def evidence_shown(quotes: Sequence[str], excerpts: Iterable[str]) -> bool | None:
    if not quotes:
        return None
    return any(normalise_space(quote) in excerpt for excerpt in map(normalise_space, excerpts) for quote in quotes)
