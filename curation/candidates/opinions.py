"""Judging a candidate. Each curator's opinion is their own; the latest informed one is the page's decision."""

from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from civi.audit import record
from civi.errors import Refused
from civi.models import Member
from civi.outbox import advance_version
from curation.cells.signing import mark_changed
from curation.models import PAGE_CRITERIA, Opinion, Page

VERBS: dict[str, str] = {
    Page.Status.SELECTED: "Selected",
    Page.Status.REJECTED: "Rejected",
    Page.Status.CANDIDATE: "Left undecided",
}


class Seen(NamedTuple):
    """The page as a curator had it on screen."""

    status: str
    revision: int
    snapshot_id: int | None

    @classmethod
    def now(cls, page: Page) -> "Seen":
        return cls(page.status, page.revision, page.snapshot_id)


@transaction.atomic
def judge(
    *,
    page: Page,
    seen: Seen,
    choice: str,
    criteria: dict[str, bool | None],
    reason: str = "",
    note: str = "",
    by: Member,
    version: int | None = None,
    next_version: int | None = None,
) -> str:
    """Stores the opinion. Returns "" if it is the page's decision too, and otherwise why it is not.

    `version` is that of the curator's own opinion as they saw it: see `civi.outbox.advance_version`.
    """
    page = Page.objects.select_for_update(no_key=True).get(pk=page.pk)
    answers = {name: criteria.get(name) for name in PAGE_CRITERIA}
    given = {"choice": choice, "reason": reason if choice == Page.Status.REJECTED else "", "note": note.strip()}
    given_on = page.snapshots.filter(pk=seen.snapshot_id or 0).values_list("pk", flat=True).first()
    fields = {**answers, **given, "snapshot_id": given_on}
    _check(page, Opinion(**fields))
    is_repeat = page.opinions.filter(curator=by, **fields).exists()
    stored = page.opinions.filter(curator=by).values_list("version", flat=True).first() or 0
    conflict = "You changed your opinion of this page elsewhere in the meantime, and that one stands."
    advanced = advance_version(stored, seen=version, proposed=next_version, unchanged=is_repeat, conflict=conflict)
    defaults = fields | {"given_at": timezone.now(), "version": advanced}
    opinion, _ = Opinion.objects.update_or_create(page=page, curator=by, defaults=defaults)

    if version == stored and page.decided_by_id == by.pk:
        # The decision is their own earlier entry's, which was sent after the screen was drawn.
        seen = seen._replace(status=page.status, revision=page.revision)
    overtaken = _overtaken(page, seen) if choice != page.status else ""
    decides = choice != page.status and not overtaken
    if decides:
        Page.objects.filter(pk=page.pk).update(status=choice, decided_by=by, revision=page.revision + 1)
        mark_changed(page.cell_id)
    if decides or not is_repeat:
        summary = (
            f"{VERBS[choice]} {page.url}" if decides else f"Gave an opinion of {page.url}: {VERBS[choice].lower()}"
        )
        summary += f". {opinion.grounds}" if opinion.grounds else ""
        record(page.study, by, "page.decided" if decides else "page.judged", summary, page=page.pk, opinion=fields)
    return overtaken


def _check(page: Page, opinion: Opinion) -> None:
    if opinion.choice == Page.Status.REJECTED and not (opinion.grounds or opinion.note):
        raise Refused("Say why you reject it: answer No to a criterion, choose a reason or write a note.")
    if opinion.choice != Page.Status.SELECTED:
        return
    if unmet := [label for name, label in PAGE_CRITERIA.items() if not getattr(opinion, name)]:
        raise Refused(f"A selected page needs Yes on every criterion. Missing: {', '.join(unmet)}.")
    if duplicate := page.duplicates.filter(similarity=None, other__status=Page.Status.SELECTED).first():
        raise Refused(f"This is the same page as {duplicate.other.url}, which is selected in {duplicate.other.cell}.")


def _overtaken(page: Page, seen: Seen) -> str:
    if (page.status, page.revision) != (seen.status, seen.revision):
        who = page.decided_by.name if page.decided_by else "An import"
        return f"{who} changed the decision to “{VERBS[page.status].lower()}” while you had this page open."
    if seen.snapshot_id not in (None, page.snapshot_id):
        return "The page’s text changed while you had it open."
    return ""
