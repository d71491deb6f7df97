"""Listing, freezing, reading and comparing releases."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from civi.access import study_view
from civi.forms import refusals
from civi.models import Member, Role
from civi.parameters import chosen, page_of
from civi.permissions import require_role
from civi.stale import PageState, Summary
from civi.text import counted
from validation.counts import count_table
from validation.downloads import csv_download
from validation.outcomes import releasable_questions
from validation.releases import cautions
from validation.releases.comparing import compare
from validation.releases.freezing import MAX_NAME, freeze_release


class ReleaseForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME, help_text="Such as v1. A release never changes once it is frozen.")


@study_view()
def release_list(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    form = ReleaseForm(request.POST if request.method == "POST" else None)
    if form.is_bound:
        require_role(member, Role.RESEARCHER, what="Freezing a release")

    def to_freeze() -> dict[str, Summary]:
        ids = list(releasable_questions(study).order_by("pk").values_list("pk", flat=True))
        return {"The questions to freeze": Summary(f"a different set of {len(ids):,}", ids)}

    state = PageState(request, to_freeze)
    if form.is_valid():
        with refusals(form), state.unchanged(form):
            release = freeze_release(study=study, name=form.cleaned_data["name"], by=member)
            messages.success(request, f"Froze {release.name} with {counted(release.size, 'question')}.")
            return redirect(study.url("releases:release", release.pk))
    releases = list(study.releases.select_related("frozen_by").order_by("-pk"))
    table = count_table(study, releasable_questions(study), releases[0].questions.all() if releases else None)
    context = {"releases": releases, "form": form, "table": table, "cautions": cautions.before_freezing(study, table)}
    return render(request, "releases/list.html", context | {"state": state})


@study_view()
def release_detail(request: HttpRequest, member: Member, release_id: int) -> HttpResponse:
    study = member.study
    release = get_object_or_404(study.releases, pk=release_id)
    others = study.releases.filter(pk__lt=release.pk).order_by("-pk")
    earlier = chosen(request, "since", others)
    table = count_table(study, release.questions.all(), earlier.questions.all() if earlier else None)
    context = {
        "release": release,
        "table": table,
        "cautions": cautions.about_release(release, table),
        "others": others,
        "earlier": earlier,
    }
    if earlier:
        comparison = compare(earlier, release)
        page = page_of(request, comparison.changes)
        questions = study.questions.select_related("jurisdiction").in_bulk([pk for _, pk in page])
        context |= {"comparison": comparison, "page": page, "changes": [(kind, questions[pk]) for kind, pk in page]}
    return render(request, "releases/release.html", context)


@study_view()
def release_counts(request: HttpRequest, member: Member, release_id: int) -> HttpResponse:
    release = get_object_or_404(member.study.releases, pk=release_id)
    table = count_table(member.study, release.questions.all())
    rows = [[row.country, row.level, *(item.count for item in row.cells), row.total] for row in table.rows]
    columns = ["country", "level", *(f"{code} {name}" for code, name in table.divisions), "total"]
    return csv_download("questions-per-cell", columns, [*rows, ["Total", "", *table.column_totals, table.total]])
