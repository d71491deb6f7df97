"""The pages that a sitemap lists, whether its XML is pasted or its address is."""

import gzip
import io
import re
import time
import zlib
from contextlib import closing
from typing import NamedTuple

from civi.clients.configured import page_fetcher
from civi.clients.web import MAX_BYTES, Fetcher
from civi.errors import Refused, ServiceFault
from civi.text import clean
from curation.candidates.pasting import MAX_ADDRESSES, addresses_in

MAX_SITEMAPS = 50
MAX_LISTED = 200_000
MAX_SECONDS = 60

_ROOT = re.compile(r"<((?:\w{1,20}:)?(?:urlset|sitemapindex))[\s>/]")
_BARE_AMPERSAND = re.compile(r"&(?!#?\w{1,10};)|(<!\[CDATA\[[^<]*?\]\]>)")
_SURELY_A_SITEMAP = re.compile(r"(?:\.xml|sitemap[\w-]{0,50}\.txt)(?:\.gz)?(?:\?|$)", re.IGNORECASE)
_PERHAPS_A_SITEMAP = re.compile(
    r"[/?&=][\w-]{0,50}sitemap(?:[\w-]{0,50}|\.(?:php|aspx|ashx))/?(?:[?=]|$)", re.IGNORECASE
)


class _Listed(NamedTuple):
    addresses: list[str]
    is_index: bool = False


def pasted_pages(text: str, *, containing: str = "") -> list[str]:
    """As `addresses_in`, with each sitemap replaced by its pages. `containing` keeps only the addresses that hold it.

    It is all or nothing, so that a cell is never quietly filled from part of a site.
    """
    with closing(page_fetcher()) as fetcher:
        reader = _Reader(fetcher)
        if pasted := _parse(text, "The pasted sitemap"):
            found = reader.pages_of(pasted)
        else:
            found = [page for address in addresses_in(text) for page in reader.at(address)]
    if not found:
        raise Refused("That sitemap lists no page.")
    if not (kept := [address for address in found if containing.casefold() in address.casefold()]):
        raise Refused(f"None of those {len(found):,} addresses contains “{containing}”. The first is {found[0][:200]}")
    if len(distinct := list(dict.fromkeys(kept))) > MAX_ADDRESSES:
        raise Refused(
            f"That is {len(distinct):,} addresses, and at most {MAX_ADDRESSES:,} can be added at a time. "
            "Keep only those that contain a part of the site, such as /parking/."
        )
    return distinct if pasted or reader.fetched else kept


class _Reader:
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher, self._ends_at, self._listed = fetcher, time.monotonic() + MAX_SECONDS, 0
        self.fetched: set[str] = set()

    def at(self, address: str) -> list[str]:
        """A pasted address is a page unless it holds a sitemap. Only one that is named like a sitemap is fetched."""
        if _SURELY_A_SITEMAP.search(address):
            return self._sitemap_at(address)
        if _PERHAPS_A_SITEMAP.search(address):
            try:
                found = _parse(self._text_at(address), address)
            except ServiceFault:
                found = None
            if found:
                return self.pages_of(found)
        return [address]

    def pages_of(self, sitemap: _Listed) -> list[str]:
        self._listed += len(sitemap.addresses)
        if self._listed > MAX_LISTED:
            raise Refused(f"Those sitemaps list over {MAX_LISTED:,} addresses. Paste the one that you need.")
        if not sitemap.is_index:
            return sitemap.addresses
        self._check_count(sitemap.addresses)
        return [page for address in sitemap.addresses for page in self._sitemap_at(address)]

    def _check_count(self, addresses: list[str]) -> None:
        if len(self.fetched.union(addresses)) > MAX_SITEMAPS:
            raise Refused(f"That is more than {MAX_SITEMAPS} sitemaps. Paste the addresses of those that you need.")

    def _sitemap_at(self, address: str) -> list[str]:
        if address in self.fetched:
            return []
        try:
            text = self._text_at(address)
        except ServiceFault as fault:
            raise Refused(f"The sitemap {address[:200]} could not be fetched. {fault} Nothing was added.") from None
        lines = text.split()
        if lines and all(line.startswith(("http://", "https://")) for line in lines):
            return self.pages_of(_Listed(lines))
        if not (found := _parse(text, f"The sitemap {address[:200]}")):
            raise Refused(f"{address[:200]} is not a sitemap. Nothing was added.")
        return self.pages_of(found)

    def _text_at(self, address: str) -> str:
        self._check_count([address])
        if time.monotonic() > self._ends_at:
            raise Refused(f"Those sitemaps took over {MAX_SECONDS} seconds to fetch. Paste fewer at a time.")
        self.fetched.add(address)
        content = self._fetcher.get(address).content
        if content.startswith(b"\x1f\x8b"):
            try:
                content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
            except (OSError, EOFError, zlib.error):
                raise Refused(f"The sitemap {address[:200]} is a damaged gzip file.") from None
            if len(content) > MAX_BYTES:
                raise Refused(f"The sitemap {address[:200]} unpacks to over {MAX_BYTES // 10**6} MB.")
        return clean(content.decode("utf-8-sig", "replace"))


def _parse(text: str, name: str) -> _Listed | None:
    """None if the text holds no sitemap. What a browser shows above the XML is skipped, and any DTD with it."""
    from lxml import etree

    if not (root := _ROOT.search(text)):
        return None
    closing_tag = f"</{root[1]}>"
    end = text.rfind(closing_tag)
    xml = text[root.start() : end + len(closing_tag) if end > 0 else None]
    # A browser shows &amp; as &, and that is what gets copied.
    xml = _BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", xml)
    try:
        tree = etree.fromstring(xml, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise Refused(f"{name} is cut short or is not valid XML: {error.msg[:200]}.") from None
    # An image's or a video's address is a level deeper.
    addresses = [address for loc in tree.iterfind("*/{*}loc") if (address := (loc.text or "").strip())]
    return _Listed(addresses, root[1].endswith("sitemapindex"))
