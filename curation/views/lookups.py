"""Finding what a request names, always within the member's study."""

from typing import Any

from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from civi.access import study_view
from civi.models import Member, Role
from curation.candidates.listing import FILTERS
from curation.cells.progress import progress_of
from curation.changes import TEXT_CHANGED
from curation.models import Cell, Institution, Page

curators = study_view(Role.CURATOR)


def cell_for(member: Member, cell_id: int) -> Cell:
    return get_object_or_404(member.study.cells.select_related("country"), pk=cell_id)


def page_for(member: Member, page_id: int) -> Page:
    pages = with_evidence(member.study.pages.select_related("cell__country", "decided_by"))
    return get_object_or_404(pages.annotate(text_changed=TEXT_CHANGED), pk=page_id)


def with_evidence(pages: QuerySet[Page]) -> QuerySet[Page]:
    """All that hints need, and no text."""
    bodies = Prefetch("institution", Institution.objects.select_related("jurisdiction__parent__parent"))
    related = pages.select_related("snapshot").prefetch_related(bodies)
    return related.defer("snapshot__text", "snapshot__structure")


def cell_context(member: Member, cell: Cell) -> dict[str, Any]:
    """What the head of each of a cell's screens shows."""
    return {"cell": cell, "progress": progress_of(member.study, [cell])[0]}


def chosen_filter(request: HttpRequest) -> tuple[str, str]:
    """Its name, and the query string that carries it on."""
    show = request.GET.get("show", "")
    return (show, f"?show={show}") if show and show in FILTERS else ("", "")
