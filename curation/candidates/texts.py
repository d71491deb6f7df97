"""Getting a page's text where fetching cannot: from a saved file, pasted text, Exa or the curator's browser."""

import base64
import email
import json
import re
import zlib
from dataclasses import dataclass

from django.db import transaction

from civi.addresses import checked_url, with_hash_route
from civi.audit import record
from civi.clients.web import MAX_BYTES
from civi.errors import Refused
from civi.models import Member
from curation.candidates.pool import add_candidates
from curation.candidates.suggestions import asking_exa
from curation.extraction import Extracted, extract, from_text
from curation.fetching import stop_fetching
from curation.models import Cell, Institution, Page, Snapshot
from curation.snapshots import store_snapshot

MAX_CAPTURE = 1_000_000
"""Characters. The bookmarklet sends a page inside an address, and Firefox takes none longer than a mebibyte."""

_WEB_ARCHIVE = re.compile(rb"(?:From|MIME-Version|Subject):.{0,4000}?Content-Type: multipart/related", re.DOTALL)


@dataclass(frozen=True)
class Copy:
    method: Snapshot.Method
    extracted: Extracted
    content: bytes = b""


def saved_file(content: bytes, url: str) -> Copy:
    # Chrome and Edge save a page as a "single file" in the format of an e-mail.
    if _WEB_ARCHIVE.match(content):
        pages = (part for part in email.message_from_bytes(content).walk() if part.get_content_type() == "text/html")
        content = next((html for part in pages if isinstance(html := part.get_payload(decode=True), bytes)), b"")
    return Copy(Snapshot.Method.FILE, extract(content, url=url), content)


def pasted_text(text: str) -> Copy:
    return Copy(Snapshot.Method.TEXT, from_text(text))


def exa_copy(url: str) -> Copy:
    with asking_exa() as exa:
        hit = exa.contents(url)
    return Copy(
        Snapshot.Method.EXA, from_text(without_markdown(hit.text), title=hit.title), hit.text.encode(errors="replace")
    )


_MARKDOWN = [
    (re.compile(r"!\[[^\[\]\n]{0,500}\]\([^()\n]{0,2000}\)"), ""),
    (re.compile(r"\[([^\[\]\n]{0,500})\]\([^()\n]{0,2000}\)"), r"\1"),
    (re.compile(r"\*\*([^*\n]{1,2000})\*\*"), r"\1"),
    (re.compile(r"^ {0,12}(?:#{1,6}|[-*+]) |^\|[-:| ]{3,2000}$", re.MULTILINE), ""),
]


def without_markdown(text: str) -> str:
    """Exa marks up headings, lists, links and tables. A snapshot holds only what the page shows."""
    for pattern, replacement in _MARKDOWN:
        text = pattern.sub(replacement, text)
    lines = [line.rstrip() for line in text.splitlines()]
    return "\n".join(line[1:-1].replace("|", "\t") if line[:1] == line[-1:] == "|" else line for line in lines)


def browser_copy(capture: str) -> tuple[str, Copy]:
    """The address and page in what the bookmarklet sends: base64 of gzip of the JSON `[url, html]`."""
    try:
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
        packed = inflater.decompress(base64.b64decode(capture[:MAX_CAPTURE], validate=True), MAX_BYTES)
        if inflater.unconsumed_tail:
            raise Refused(f"The page is larger than the limit of {MAX_BYTES // 1_000_000} MB.")
        address, html = json.loads(packed)
        url, content = checked_url(address), html.encode(errors="replace")
    except (ValueError, TypeError, AttributeError, RecursionError, zlib.error):
        raise Refused("The page arrived damaged. Go back to it and click the bookmarklet again.") from None
    extracted = extract(content, url=url, media_type="text/html", charset="utf-8")
    return url, Copy(Snapshot.Method.BROWSER, extracted, content)


@transaction.atomic
def store_copy(*, page: Page, copy: Copy, by: Member | None) -> bool:
    """Returns whether its text is new."""
    # A fetch that is waiting, or one retried later, would only bring back the problem that this copy solves.
    stop_fetching(page)
    before = page.snapshot_id
    redirect = with_hash_route(page.snapshot.final_url, page.url) if page.snapshot else ""
    snapshot = store_snapshot(
        page=page, extracted=copy.extracted, method=copy.method, content=copy.content, final_url=redirect, by=by
    )
    if snapshot.pk != before:
        summary = f"Stored version {snapshot.version} of {page.url} ({copy.method.label})"
        record(page.study, by, "snapshot.stored", summary, page=page.pk, snapshot=snapshot.pk)
    return snapshot.pk != before


@transaction.atomic
def add_with_copy(*, cell: Cell, body: Institution, url: str, copy: Copy, by: Member | None) -> Page:
    added = add_candidates(cell=cell, addresses=[url], body=body, fetch=False, by=by)
    page = added.pages[0] if added.pages else added.known[0][1]
    store_copy(page=page, copy=copy, by=by)
    return page
