"""Adding candidates: pasted, or ticked among suggestions."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from civi.forms import refusals
from civi.models import Member
from civi.text import counted
from curation.candidates.pool import add_candidates
from curation.candidates.sitemaps import pasted_pages
from curation.candidates.suggestions import from_links, from_search
from curation.cells.bodies import bodies_of
from curation.forms import AddressesForm, SearchForm
from curation.models import Cell
from curation.views.lookups import cell_context, cell_for, curators, page_for


def _context(member: Member, cell: Cell) -> dict[str, Any]:
    bodies = bodies_of([cell])[cell.pk]
    return cell_context(member, cell) | {
        "bodies": bodies,
        "domains": list(dict.fromkeys(domain for body in bodies for domain in body.domains)),
        "form": AddressesForm(None, bodies),
        "search": SearchForm(),
    }


@curators
def add(request: HttpRequest, member: Member, cell_id: int) -> HttpResponse:
    cell = cell_for(member, cell_id)
    context = _context(member, cell)
    if request.method != "POST":
        return render(request, "curation/add.html", context)
    ticked = request.POST.getlist("ticked")
    data = {"addresses": "\n".join(ticked) or request.POST.get("addresses"), "body": request.POST.get("body")}
    data["containing"] = request.POST.get("containing")
    form = context["form"] = AddressesForm(data, context["bodies"])
    if form.is_valid():
        with refusals(form):
            addresses = ticked or pasted_pages(
                form.cleaned_data["addresses"], containing=form.cleaned_data["containing"]
            )
            body = form.institutions.get(form.cleaned_data["body"])
            added = add_candidates(cell=cell, addresses=addresses, body=body, by=member)
            if not added.known and not added.refused:
                messages.success(request, f"Added {counted(len(added.pages), 'candidate')}.")
                return redirect(member.study.url("curation:cell", cell.pk))
            left = {"addresses": "\n".join(address for address, _ in added.refused), "body": data["body"]}
            context |= cell_context(member, cell)
            context |= {"added": added, "form": AddressesForm(None, context["bodies"], initial=left)}
    return render(request, "curation/add.html", context)


@curators
def search(request: HttpRequest, member: Member, cell_id: int) -> HttpResponse:
    """A search costs money, so only a POST makes one."""
    context = _context(member, cell_for(member, cell_id))
    form = context["search"] = SearchForm(request.POST or None)
    if form.is_valid():
        with refusals(form):
            context["suggestions"] = from_search(member.study, form.cleaned_data["query"], context["domains"])
            return render(request, "curation/suggestions.html", context)
    return render(request, "curation/add.html", context)


@curators
def links(request: HttpRequest, member: Member, page_id: int) -> HttpResponse:
    page = page_for(member, page_id)
    context = _context(member, page.cell)
    context |= {"source": page, "suggestions": from_links(page, context["domains"])}
    return render(request, "curation/suggestions.html", context)
