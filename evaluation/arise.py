"""ARISE: why a search agent got a question wrong."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any

from civi.addresses import page_key
from civi.words import SearchableText

DIGEST_BYTES = 8


class Mode(StrEnum):
    SEARCH_BYPASS = "search_bypass"
    RETRIEVAL = "retrieval"
    GROUNDING = "grounding"
    COMPREHENSION = "comprehension"
    UNDIAGNOSED = "undiagnosed"
    UNATTRIBUTED = "unattributed"
    """Right with the source, from a system that does not say enough of its searches to tell the first three apart."""


def classify(*, injected_correct: bool | None, searched: bool | None, gold_retrieved: bool | None) -> Mode:
    """`injected_correct` is None where the model has not been asked again with the source; the others where unknown."""
    if injected_correct is None:
        return Mode.UNDIAGNOSED
    if not injected_correct:
        return Mode.COMPREHENSION
    if searched is None or (searched and gold_retrieved is None):
        return Mode.UNATTRIBUTED
    if not searched:
        return Mode.SEARCH_BYPASS
    if not gold_retrieved:
        return Mode.RETRIEVAL
    return Mode.GROUNDING


def includes_page(urls: Iterable[str], gold_urls: Iterable[str]) -> bool:
    """`gold_urls` are the page's own address and its snapshot's redirect target."""
    return not {page_key(url) for url in gold_urls}.isdisjoint(map(page_key, urls))


def retrieved_page(
    gold_urls: Sequence[str], *, searched: bool | None, retrieved: Iterable[str] | None, cited: Iterable[str]
) -> bool | None:
    """Whether the source page was retrieved.

    Without a list of what it retrieved, a system that searched and cites the page had it. Nothing else is known.
    """
    if retrieved is not None:
        return includes_page(retrieved, gold_urls)
    return True if searched and includes_page(cited, gold_urls) else None


def shown_excerpts(trace: Mapping[str, Any]) -> list[str] | None:
    """The excerpts that the model was shown, or None where they are not on record: for an imported answer, or a search
    that was not ours.
    """
    if "searches" not in trace or (trace.get("setup", {}).get("self_reported") and not trace["searches"]):
        return None
    return [result["excerpt"] for search in trace["searches"] for result in search["results"]]


def page_digests(urls: Iterable[str]) -> bytes:
    """A few bytes for each page, the same for every spelling of its address.

    Answers store these, so a change to `page_key` needs a migration that makes them again from the traces.
    """
    return b"".join(hashlib.blake2b(page_key(url).encode(), digest_size=DIGEST_BYTES).digest() for url in urls)


def evidence_shown(quotes: Sequence[str], excerpts: Iterable[str]) -> bool | None:
    if not quotes:
        return None
    return any(quote in excerpt for excerpt in map(SearchableText, excerpts) for quote in quotes)
