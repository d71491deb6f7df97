"""The study's grid, and who curates which cell."""

from itertools import groupby

from django.contrib import messages
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from civi.access import study_view
from civi.jobs.progress import with_progress
from civi.models import Member, Role
from civi.strata import DIVISIONS
from curation.cells.progress import progress_of
from curation.cells.signing import assign
from curation.fetching import FetchPages, start_fetching, unfetched
from curation.grid import cells_in_order
from curation.jurisdictions import cities_without_state
from curation.views.lookups import curators


@curators
def grid(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    cells = progress_of(study, cells_in_order(study))
    countries = [
        (country, [list(row) for _, row in groupby(in_country, lambda progress: progress.cell.level)])
        for country, in_country in groupby(cells, lambda progress: progress.cell.country)
    ]
    fetches = study.jobs.filter(kind=FetchPages.kind).under_way()
    context = {
        "countries": countries,
        "divisions": [(code, DIVISIONS[code]) for code in sorted(study.divisions)],
        "totals": {name: sum(getattr(cell, name) for cell in cells) for name in _TOTALLED},
        "targets": {
            "cells": len(cells),
            "pool": len(cells) * study.pool_target,
            "selected": len(cells) * study.pages_per_cell,
        },
        "jobs": with_progress(fetches.order_by("-pk")[:1]),
        "stateless": cities_without_state(study).count() if member.is_lead else 0,
    }
    return render(request, "curation/grid.html", context)


_TOTALLED = ("pool", "selected", "signed_off", "problems", "unfetched")


@curators
@require_POST
def fetch_missing(request: HttpRequest, member: Member) -> HttpResponse:
    if page_ids := unfetched(member.study.pages.all()):
        start_fetching(study=member.study, page_ids=page_ids, by=member)
    return redirect(member.study.url("curation:grid"))


@study_view(Role.LEAD)
def assignments(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    cells = progress_of(study, cells_in_order(study))
    team = list(study.members.filter(Q(is_curator=True) | Q(is_lead=True)).order_by("is_lead", "name"))
    if request.method == "POST":
        before, after = set(request.POST.get("before", "").split()), set(request.POST.getlist("assigned"))
        ticked, unticked = after - before, before - after
        with transaction.atomic():
            for cell in (progress.cell for progress in cells):
                add = [curator for curator in team if f"{cell.pk}-{curator.pk}" in ticked]
                remove = [curator for curator in team if f"{cell.pk}-{curator.pk}" in unticked]
                if add or remove:
                    assign(cell=cell, add=add, remove=remove, by=member)
        messages.success(request, "Assignments saved.")
        return redirect(study.url("curation:grid"))
    return render(request, "curation/assignments.html", {"cells": cells, "team": team})
