"""The pages a reply cites."""

import re
from collections.abc import Iterable

from civi.compat._rules_0_1.addresses import page_key
from civi.compat._rules_0_1.markup import without_thinking

# A link's label is skipped: only its target is cited, even when the label is an address too.
_LABEL_OR_URL = re.compile(
    r"\[[^\[\]\n]{0,500}\](?=\(<?https?://)|(?P<url>https?://(?:(?![,;]https?://)[^\s<>\"`|\\()\[\]{}“”‘«»—…【】（），。]"
    r"|\\[_&#]|\([^\s()]{0,200}\)|\[\])+)",
    re.I,
)
_TRAILING = ".,;:!?*_~'’"


def cited_urls(reply: str, annotations: Iterable[str] = ()) -> list[str]:
    """URLs in the final reply, then those the provider attached to it: in order, each page once."""
    matches = _LABEL_OR_URL.finditer(without_thinking(reply))
    written = [found["url"].replace("\\", "").rstrip(_TRAILING) for found in matches if found["url"]]
    pages: dict[str, str] = {}
    for url in dict.fromkeys([*written, *(annotation.strip() for annotation in annotations)]):
        if url.partition("://")[2]:
            pages.setdefault(page_key(url), url)
    return list(pages.values())
