"""A cell: its pool, its responsible bodies and its sign-off."""

from collections import defaultdict
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from civi.errors import Refused
from civi.forms import refusals
from civi.models import Member
from civi.parameters import ids_in, page_of
from civi.text import counted
from curation.candidates.hints import hints_for
from curation.candidates.listing import FILTERS, awaiting, pages_shown
from curation.candidates.pool import move_pages
from curation.cells.bodies import bodies_of, record_body, remove_body, set_domains
from curation.cells.signing import sign_off, withdraw_sign_off
from curation.changes import TEXT_CHANGED
from curation.fetching import pages_being_fetched, start_fetching, unfetched
from curation.forms import BodyForm, DestinationForm, DomainsForm, SignOffForm
from curation.models import Cell, Duplicate, Institution, Opinion, Page
from curation.views.lookups import cell_context, cell_for, chosen_filter, curators, with_evidence

PAGE_SIZE = 64


@curators
def pool(request: HttpRequest, member: Member, cell_id: int) -> HttpResponse:
    cell = cell_for(member, cell_id)
    # Asked first, so that the list goes on refreshing until it has shown the last fetch's result.
    fetching = pages_being_fetched(member.study)
    if fetching:
        fetching &= set(cell.pages.values_list("pk", flat=True))
    context = cell_context(member, cell)
    show, query = chosen_filter(request)
    part = page_of(request, pages_shown(cell, show, member).values_list("pk", flat=True), PAGE_SIZE)
    counts = {"": context["progress"].pages, "problems": context["progress"].problems} | context["progress"].by_status
    context |= {
        "show": show,
        "filters": [(name, label, counts.get(name)) for name, label in FILTERS.items()],
        "page": part,
        "rows": _rows(member, list(part), fetching, query),
        "may_sign": context["progress"].awaits(member),
        "fetching": len(fetching),
        "next_page": awaiting(cell, member).values_list("pk", flat=True).first(),
        "has_bodies": bool(counts[""]) or cell.bodies.exists(),
    }
    return render(request, "curation/cell.html", context)


def _rows(member: Member, ids: list[int], fetching: set[int], query: str) -> list[dict[str, Any]]:
    pages = list(with_evidence(Page.objects.filter(pk__in=ids)).order_by("pk"))
    hints = hints_for(member.study, pages)
    duplicates = Duplicate.objects.filter(page__in=ids).exclude(other__status=Page.Status.REJECTED)
    duplicated = set(duplicates.values_list("page", flat=True))
    changed = set(Page.objects.filter(TEXT_CHANGED, pk__in=ids).values_list("pk", flat=True))
    opinions = defaultdict(list)
    for pk, name, choice in Opinion.objects.filter(page__in=ids).values_list("page", "curator__name", "choice"):
        opinions[pk].append(f"{name}: {FILTERS[choice].lower()}")
    # Reversing a route for every row would cost as much as the queries.
    start, _, end = member.study.url("curation:page", 0).rpartition("0")
    return [
        {
            "id": str(page.pk),
            "page": page,
            "url": f"{start}{page.pk}{end}{query}",
            "words": f"{page.snapshot.words:,}" if page.snapshot else "–",
            "warnings": [hint.label for hint in hints[page.pk] if hint.tone == "warn"],
            "duplicated": page.pk in duplicated,
            "changed": page.pk in changed,
            "fetching": page.pk in fetching,
            "opinions": sorted(opinions[page.pk]),
        }
        for page in pages
    ]


@curators
@require_POST
def fetch(request: HttpRequest, member: Member, cell_id: int) -> HttpResponse:
    cell = cell_for(member, cell_id)
    if "missing" in request.POST:
        page_ids = unfetched(cell.pages.all())
    else:
        page_ids = [page.pk for page in _ticked(cell, request.POST.getlist("pages"))]
    if page_ids:
        start_fetching(study=member.study, page_ids=page_ids, by=member)
    return redirect(member.study.url("curation:cell", cell.pk))


def _ticked(cell: Cell, values: list[str]) -> list[Page]:
    if not (pages := list(cell.pages.filter(pk__in=ids_in(values)).order_by("pk"))):
        raise Refused("Tick some of this cell’s pages first.")
    return pages


@curators
@require_POST
def move(request: HttpRequest, member: Member, cell_id: int) -> HttpResponse:
    cell = cell_for(member, cell_id)
    pages = _ticked(cell, request.POST.getlist("pages"))
    form = DestinationForm(request.POST if "destination" in request.POST else None, member.study)
    if form.is_valid():
        with refusals(form):
            destination, body = form.chosen()
            move_pages(pages=pages, cell=destination, body=body.institution, by=member)
            messages.success(request, f"Moved {counted(len(pages), 'page')} to {body.institution} in {destination}.")
            return redirect(member.study.url("curation:cell", cell.pk))
    return render(request, "curation/move.html", {"cell": cell, "pages": pages, "form": form})


@curators
def bodies(request: HttpRequest, member: Member, cell_id: int) -> HttpResponse:
    cell = cell_for(member, cell_id)
    form = BodyForm(request.POST if request.POST and "body" not in request.POST else None, cell)
    edit, edited = DomainsForm(request.POST if "body" in request.POST else None), None
    here = redirect(member.study.url("curation:bodies", cell.pk))
    if form.is_valid():
        with refusals(form):
            messages.success(request, f"Recorded {record_body(cell=cell, by=member, **form.cleaned_data)}.")
            return here
    if edit.is_bound:
        institutions = Institution.objects.filter(pk__in=[body.institution.pk for body in bodies_of([cell])[cell.pk]])
        edited = get_object_or_404(institutions, pk__in=ids_in([request.POST.get("body", "")]))
        if "remove" in request.POST:
            remove_body(cell=cell, institution=edited, by=member)
            return here
        if edit.is_valid():
            with refusals(edit):
                set_domains(cell=cell, institution=edited, by=member, **edit.cleaned_data)
                messages.success(request, f"Saved the domains of {edited}.")
                return here
    context = {"form": form, "edit": edit, "edited": edited, "bodies": bodies_of([cell])[cell.pk]}
    return render(request, "curation/bodies.html", cell_context(member, cell) | context)


@curators
def signing(request: HttpRequest, member: Member, cell_id: int) -> HttpResponse:
    cell = cell_for(member, cell_id)
    here = redirect(member.study.url("curation:sign-off", cell.pk))
    if "withdraw" in request.POST:
        withdraw_sign_off(cell=cell, by=member)
        return here
    form = SignOffForm(request.POST or None, initial={"shortfall": cell.shortfall})
    if form.is_valid():
        with refusals(form):
            sign_off(cell=cell, by=member, **form.cleaned_data)
            messages.success(request, "You have signed this cell off.")
            return here
    context = cell_context(member, cell)
    context |= {
        "form": form,
        "may_sign": context["progress"].awaits(member),
        "disputed": pages_shown(cell, "disputed", member).count(),
    }
    return render(request, "curation/sign_off.html", context)
