"""Storing a page's text. Snapshots never change: other text is a new version."""

import hashlib
import zlib
from collections.abc import Callable
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from civi.addresses import page_key
from civi.database import long_transaction
from civi.models import Member, Study
from civi.words import count_words
from curation.duplicates import find_duplicates
from curation.extraction import Extracted, NotContent, extract
from curation.extraction.result import EXTRACTOR_VERSION
from curation.extraction.signals import RESTRICTIONS
from curation.models import Page, Snapshot, SnapshotBody
from curation.models.pages import address_key
from curation.page_languages import set_language

on_stored: list[Callable[[Snapshot], None]] = []
"""Called in the transaction that stores a new snapshot."""
notes_after_fetching: list[Callable[[Study], list[str]]] = []
"""What later stages have to say once pages are fetched."""


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@transaction.atomic
def store_snapshot(
    *,
    page: Page,
    extracted: Extracted,
    method: Snapshot.Method,
    content: bytes = b"",
    final_url: str = "",
    by: Member | None = None,
    taken_at: datetime | None = None,
) -> Snapshot:
    """Returns the page's latest snapshot, which is the one it had if neither its text nor its redirect is new."""
    locked = Page.objects.select_for_update(no_key=True).filter(pk=page.pk)
    page.restrictions, page.final_key, page.language = locked.values_list("restrictions", "final_key", "language").get()
    latest = page.snapshots.defer("text", "structure").order_by("version").last()
    digest = text_digest(extracted.text)
    page.snapshot = latest
    page.checked_at, page.problem, page.problem_detail = timezone.now(), "", ""
    if latest is None or latest.sha256 != digest or (final_url and page_key(final_url) != page_key(latest.final_url)):
        page.snapshot = Snapshot.objects.create(
            page=page,
            version=latest.version + 1 if latest else 1,
            method=method,
            final_url=final_url or page.url,
            sha256=digest,
            words=count_words(extracted.text),
            taken_by=by,
            taken_at=taken_at or page.checked_at,
            title=extracted.title,
            signals=extracted.signals,
            structure=extracted.structure,
            text=extracted.text,
        )
        SnapshotBody.objects.create(snapshot=page.snapshot, links=extracted.links, compressed=zlib.compress(content))
    assert page.snapshot is not None
    page.title = page.title or extracted.title
    # Only a fetch sees the site's headers, so only a fetch can show that a restriction has gone.
    seen = {name: value for name, value in extracted.signals.items() if name in RESTRICTIONS}
    page.restrictions |= {name: value for name, value in seen.items() if value or method == Snapshot.Method.FETCH}
    if final_url:
        page.final_key = "" if address_key(final_url) == page.key else address_key(final_url)
    page.save(
        update_fields=["snapshot", "title", "checked_at", "problem", "problem_detail", "restrictions", "final_key"]
    )
    set_language(page, page.language or extracted.signals.get("language", ""))
    if page.snapshot != latest:
        find_duplicates(page, extracted.text, is_first=latest is None)
        for hook in on_stored:
            hook(page.snapshot)
    return page.snapshot


def extracted_again(snapshot: Snapshot) -> str | None:
    """Today's text for the bytes of a snapshot that an earlier extractor read. None for any other snapshot."""
    is_old = snapshot.signals.get("extractor", 1) < EXTRACTOR_VERSION
    if not is_old or snapshot.method in (Snapshot.Method.TEXT, Snapshot.Method.EXA):
        return None
    content = zlib.decompress(snapshot.body.compressed)
    charset = "utf-8" if snapshot.method == Snapshot.Method.BROWSER else ""
    try:
        with long_transaction():  # Callers are in a transaction, and a long PDF can take minutes.
            return extract(content, url=snapshot.final_url, charset=charset).text
    except NotContent:
        return None


def record_problem(*, page_id: int, reason: str, detail: str, restrictions: dict[str, Any] | None = None) -> None:
    page = Page.objects.filter(pk=page_id)
    page.update(checked_at=timezone.now(), problem=reason, problem_detail=detail)
    if restrictions and (known := page.values_list("restrictions", flat=True).first()) is not None:
        page.update(restrictions=known | restrictions)
