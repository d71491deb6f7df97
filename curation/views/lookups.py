"""Finding what a request names, always within the member's study."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from civi.access import study_view
from civi.models import Member, Role
from curation.cells.progress import progress_of
from curation.models import Cell, Page

curators = study_view(Role.CURATOR)


def cell_for(member: Member, cell_id: int) -> Cell:
    return get_object_or_404(member.study.cells.select_related("country"), pk=cell_id)


def page_for(member: Member, page_id: int) -> Page:
    pages = with_evidence(member.study.pages.select_related("cell__country", "decided_by"))
    return get_object_or_404(pages, pk=page_id)


def with_evidence(pages: QuerySet[Page]) -> QuerySet[Page]:
    """All that hints need, and no text."""
    related = pages.select_related("snapshot", "institution__jurisdiction__parent__parent")
    return related.defer("snapshot__text", "snapshot__structure")


def cell_context(member: Member, cell: Cell) -> dict[str, Any]:
    """What the head of each of a cell's screens shows."""
    return {"cell": cell, "progress": progress_of(member.study, [cell])[0]}


def ids_in(values: Iterable[str]) -> list[int]:
    return [int(value) for value in values if value.isascii() and value.isdecimal() and len(value) < 19]
