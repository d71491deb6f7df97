"""Storing a page's text. Snapshots never change: other text is a new version."""

import hashlib
import zlib
from collections.abc import Callable
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from civi.models import Member
from curation.extraction import Extracted
from curation.models import Page, Snapshot, SnapshotBody

on_stored: list[Callable[[Snapshot], None]] = []
"""Called in the transaction that stores a new snapshot."""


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
    Page.objects.select_for_update(no_key=True).filter(pk=page.pk).exists()
    latest = page.snapshots.defer("text", "structure").order_by("version").last()
    digest = text_digest(extracted.text)
    page.snapshot = latest
    if latest is None or latest.sha256 != digest or final_url not in ("", latest.final_url):
        page.snapshot = Snapshot.objects.create(
            page=page,
            version=latest.version + 1 if latest else 1,
            method=method,
            final_url=final_url or page.url,
            sha256=digest,
            words=len(extracted.text.split()),
            taken_by=by,
            taken_at=taken_at or timezone.now(),
            title=extracted.title,
            signals=extracted.signals,
            structure=extracted.structure,
            text=extracted.text,
        )
        SnapshotBody.objects.create(snapshot=page.snapshot, links=extracted.links, compressed=zlib.compress(content))
    assert page.snapshot is not None
    page.title = page.title or extracted.title
    page.checked_at, page.problem, page.problem_detail = timezone.now(), "", ""
    page.save(update_fields=["snapshot", "title", "checked_at", "problem", "problem_detail"])
    if page.snapshot != latest:
        for hook in on_stored:
            hook(page.snapshot)
    return page.snapshot


def record_problem(*, page_id: int, reason: str, detail: str) -> None:
    Page.objects.filter(pk=page_id).update(checked_at=timezone.now(), problem=reason, problem_detail=detail)
