"""ARISE: why a search agent got a question wrong."""

import hashlib
from collections.abc import Iterable, Sequence
from enum import StrEnum

from civi.addresses import page_key
from civi.words import SearchableText

DIGEST_BYTES = 8


class Mode(StrEnum):
    SEARCH_BYPASS = "search_bypass"
    RETRIEVAL = "retrieval"
    GROUNDING = "grounding"
    COMPREHENSION = "comprehension"
    UNDIAGNOSED = "undiagnosed"


def classify(*, injected_correct: bool | None, searched: bool, gold_retrieved: bool | None) -> Mode:
    """`injected_correct` is None where the model has not been asked again with the source."""
    if injected_correct is None:
        return Mode.UNDIAGNOSED
    if not injected_correct:
        return Mode.COMPREHENSION
    if not searched:
        return Mode.SEARCH_BYPASS
    if not gold_retrieved:
        return Mode.RETRIEVAL
    return Mode.GROUNDING


def includes_page(urls: Iterable[str], gold_urls: Iterable[str]) -> bool:
    """`gold_urls` are the page's own address and its snapshot's redirect target."""
    return not {page_key(url) for url in gold_urls}.isdisjoint(map(page_key, urls))


def page_digests(urls: Iterable[str]) -> bytes:
    """A few bytes for each page, the same for every spelling of its address.

    Answers store these, so a change to `page_key` needs a migration that makes them again from the traces.
    """
    return b"".join(hashlib.blake2b(page_key(url).encode(), digest_size=DIGEST_BYTES).digest() for url in urls)


def evidence_shown(quotes: Sequence[str], excerpts: Iterable[str]) -> bool | None:
    if not quotes:
        return None
    return any(quote in excerpt for excerpt in map(SearchableText, excerpts) for quote in quotes)
