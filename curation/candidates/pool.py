"""Adding candidates to a cell's pool, and correcting where they are."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from django.db import transaction

from civi.addresses import checked_url
from civi.audit import record
from civi.errors import Refused
from civi.models import Member, Study
from civi.text import counted
from curation.cells.bodies import bodies_of, owner_of
from curation.cells.signing import mark_changed
from curation.duplicates import pages_at
from curation.fetching import start_fetching, stop_fetching
from curation.models import Cell, Institution, Page
from curation.models.pages import address_key

_KEYS_PER_QUERY = 400


@dataclass
class Added:
    pages: list[Page] = field(default_factory=list)
    known: list[tuple[str, Page]] = field(default_factory=list)
    """Addresses of pages that the study has, or that came earlier in the same list."""
    refused: list[tuple[str, str]] = field(default_factory=list)


def known_pages(study: Study, keys: Iterable[str]) -> dict[str, Page]:
    """By `address_key`: the study's page at that address, or failing that one that redirects to it."""
    wanted, pages = list(set(keys)), list[Page]()
    for start in range(0, len(wanted), _KEYS_PER_QUERY):
        batch = pages_at(study.pk, wanted[start : start + _KEYS_PER_QUERY])
        pages += Page.objects.filter(batch).select_related("cell__country")
    return {page.final_key: page for page in pages if page.final_key} | {page.key: page for page in pages}


@transaction.atomic
def add_candidates(
    *, cell: Cell, addresses: Iterable[str], body: Institution | None = None, fetch: bool = True, by: Member | None
) -> Added:
    """Adds those that it can. With no `body`, each address's domain tells whose page it is."""
    study = Study.lock(cell.study_id)
    bodies = bodies_of([cell])[cell.pk]
    if not bodies:
        raise Refused("Record the body that is responsible for this cell first.")
    added, urls = Added(), []
    for address in addresses:
        try:
            url = checked_url(address)
            urls.append((url, address_key(url)))
        except Refused as refusal:
            added.refused.append((address, str(refusal)))
    known = known_pages(study, [key for _, key in urls])
    for url, key in urls:
        if key in known:
            added.known.append((url, known[key]))
            continue
        try:
            owner = body or owner_of(url, bodies)
        except Refused as refusal:
            added.refused.append((url, str(refusal)))
            continue
        known[key] = Page(study=study, cell=cell, institution=owner, url=url, key=key, added_by=by)
        added.pages.append(known[key])
    if Page.objects.bulk_create(added.pages):
        mark_changed(cell.pk)
        record(study, by, "pages.added", f"Added {counted(len(added.pages), 'candidate')} to {cell}", cell=cell.pk)
        if fetch:
            start_fetching(study=study, page_ids=[page.pk for page in added.pages], by=by)
    return added


@transaction.atomic
def move_pages(*, pages: Collection[Page], cell: Cell, body: Institution, by: Member | None) -> None:
    moving = Page.objects.filter(pk__in=[page.pk for page in pages]).exclude(cell=cell, institution=body)
    if asked := moving.filter(questions__isnull=False).first():
        raise Refused(f"“{asked}” has questions, so it stays in its cell. Correct its body on its own page.")
    if origins := list(moving.values_list("cell", flat=True)):
        moving.update(cell=cell, institution=body)
        mark_changed(cell.pk, *set(origins))
        record(
            cell.study, by, "pages.moved", f"Moved {counted(len(origins), 'page')} to {body} in {cell}", cell=cell.pk
        )


@transaction.atomic
def remove_page(*, page: Page, by: Member | None) -> None:
    """Delete a page for an address added by mistake. Once there is work on a page, it can only be rejected."""
    # Tasks before the page, in the order in which a worker locks them.
    stop_fetching(page)
    Page.objects.select_for_update().filter(pk=page.pk).exists()
    for work, what in ((page.questions, "questions"), (page.snapshots, "a snapshot"), (page.opinions, "an opinion")):
        if work.exists():
            raise Refused(f"This page has {what}, so it cannot be removed. Reject it instead.")
    page.delete()
    mark_changed(page.cell_id)
    record(page.study, by, "page.removed", f"Removed {page.url} from {page.cell}", cell=page.cell_id)
