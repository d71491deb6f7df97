"""The pages a reply cites."""

import re
from collections.abc import Iterable

from civi.addresses import page_key
from evaluation.reading.markup import UNSPACED, without_thinking

# A link's label is skipped: only its target is cited, even when the label is an address too.
_LABEL_OR_URL = re.compile(
    r"\[[^\[\]\n]{0,500}\](?=\(<?https?://)|(?P<url>https?://(?:(?![,;]https?://)[^\s<>\"`|\\()\[\]{}“”„‘«»‹›—…†→"
    r"\u3000-\u3003\u3008-\u301f・\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65،؛؟।]|\\[_&#]|\([^\s()]{0,200}\)|\[\])+)",
    re.I,
)
_TRAILING = ".,;:!?*_~'’"
_UNSPACED = re.compile(f"[{UNSPACED}]")
_UNSPACED_WITHIN_A_SEGMENT = re.compile(f"(?<![/=#_&+{UNSPACED}-])[{UNSPACED}]")
_UNSPACED_BEFORE_A_URL = re.compile(f"(?<=[{UNSPACED}])(?=https?://)")


def cited_urls(reply: str, annotations: Iterable[str] = ()) -> list[str]:
    """URLs in the final reply, then those the provider attached to it: in order, each page once."""
    parts = _UNSPACED_BEFORE_A_URL.split(without_thinking(reply))
    written = [
        _without_its_sentence(found, in_sentence=at > 0 and not found.start()).replace("\\", "").rstrip(_TRAILING)
        for at, part in enumerate(parts)
        for found in _LABEL_OR_URL.finditer(part)
        if found["url"]
    ]
    pages: dict[str, str] = {}
    for url in dict.fromkeys([*written, *(annotation.strip() for annotation in annotations)]):
        if url.partition("://")[2]:
            pages.setdefault(page_key(url), url)
    return list(pages.values())


def _without_its_sentence(found: re.Match[str], *, in_sentence: bool) -> str:
    """Chinese or Thai words follow an address with no space. They may be part of it only where they start a segment."""
    if found.string.endswith(("](", "<", 'href="'), 0, found.start()):
        return found["url"]
    return (_UNSPACED if in_sentence else _UNSPACED_WITHIN_A_SEGMENT).split(found["url"])[0]
