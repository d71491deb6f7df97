"""Text, structure, links and signals from HTML."""

import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import urldefrag, urljoin

from civi.addresses import checked_url, hash_route, page_key
from civi.errors import Refused
from civi.words import count_words
from curation.extraction import signals
from curation.extraction.blocks import Reader
from curation.extraction.error_pages import refuse_error_page
from curation.extraction.regions import content_regions
from curation.extraction.result import EXTRACTOR_VERSION, MAX_TITLE_LENGTH, Extracted, MetaRefresh
from curation.extraction.tree import Node, Tree

_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.IGNORECASE)


def from_html(html: str, url: str, headers: Mapping[str, str]) -> Extracted:
    tree = Tree(html)
    reader = Reader()
    regions = content_regions(tree)
    for region in regions:
        reader.read(region)
    text = "\n".join(reader.lines)
    base = next((_absolute(url, node.get("href")) for node in tree.find("base")), "") or url
    _refuse_meta_refresh(tree, headers, count_words(text), base, url)

    titles = [node.text(MAX_TITLE_LENGTH) for node in tree.find("title") if node.parent and not node.parent.unseen][:1]
    titles += [line for line, entry in zip(reader.lines, reader.structure, strict=True) if entry == ["h", 1]][:1]
    scripted = any("json" not in node.get("type") for node in tree.find("script"))
    refuse_error_page([*titles, *reader.lines[:1]], text, markup=html, filled_by_scripts=scripted)

    links = _links(reader.anchors, base, url)
    targets = {anchor.get("href") for anchor in reader.anchors if not anchor.get("href").startswith("#")}
    metas = [(node.get("name") or node.get("http-equiv"), node.get("content")) for node in tree.find("meta")]
    terms = [[node.get("href"), node.text(60)] for node in tree.find("a") if 0 < node.size < 60 and node.get("href")]
    terms_href = signals.terms_link(terms)
    evidence = {
        "format": "html",
        "extractor": EXTRACTOR_VERSION,
        "words": count_words(text),
        **signals.restrictions(headers, metas),
        **signals.language(_languages_of(regions, tree), headers, metas),
        **signals.hub_evidence(reader.lines, reader.structure, reader.link_words, len(targets)),
        "terms_url": terms_href and _absolute(base, terms_href),
    }
    title = next(filter(None, titles), reader.lines[0])[:MAX_TITLE_LENGTH]
    return Extracted(title, text, reader.structure, links, evidence)


def _languages_of(regions: list[Node], tree: Tree) -> Iterator[str]:
    """The nearest first, because a site's frame may be in another language than its content."""
    content = tree.find("body") if regions == [tree.root] else regions
    node = max(content, key=lambda region: region.size, default=None)
    while node:
        yield node.get("lang") or node.get("xml:lang")
        node = node.parent


def _refuse_meta_refresh(tree: Tree, headers: Mapping[str, str], words: int, base: str, own_url: str) -> None:
    """A real page may reload itself, or leave when its session ends; neither makes it a stub."""
    metas = [node for node in tree.find("meta") if node.get("http-equiv").lower() == "refresh" and not node.unseen]
    for value in [headers.get("refresh", ""), *(meta.get("content") for meta in metas)]:
        if (found := _REFRESH.match(value)) and found[2].strip() and int(found[1]) <= (60 if words < 60 else 15):
            target = _absolute(base, found[2])
            if page_key(target) != page_key(own_url) or not own_url:
                raise MetaRefresh(target)


def _links(anchors: Iterable[Node], base: str, own_url: str) -> list[list[str]]:
    labels: dict[str, str] = {}
    for anchor in anchors:
        href = anchor.get("href")
        is_anchor = href.startswith("#") and not hash_route(href)
        if not is_anchor and (url := _absolute(base, href)) and url != own_url and not labels.get(url):
            labels[url] = anchor.text(200)
    return [[url, label] for url, label in labels.items()]


def _absolute(base: str, href: str) -> str:
    """The web address that a link leads to, or "" if it leads to none."""
    try:
        url = urljoin(base, href.strip())
        url = url if hash_route(url) else urldefrag(url).url
        return checked_url(url) if url.lower().startswith(("http://", "https://")) else ""
    except (Refused, ValueError):
        return ""
