"""A page's snapshots: their versions, what changed between them, and other ways to get one."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from civi.forms import refusals
from civi.models import Member
from civi.parameters import ids_in
from curation.candidates.texts import Copy, exa_copy, pasted_text, saved_file, store_copy
from curation.diffs import compare
from curation.display import render_source
from curation.fetching import start_fetching
from curation.forms import PastedTextForm, SavedFileForm
from curation.models import Page
from curation.views.lookups import curators, page_for


@curators
def snapshots(request: HttpRequest, member: Member, page_id: int) -> HttpResponse:
    page, way = page_for(member, page_id), request.POST.get("way")
    upload = SavedFileForm(request.POST, request.FILES) if way == "file" else SavedFileForm()
    paste = PastedTextForm(request.POST if way == "text" else None)
    if way == "exa":
        return stored(request, member, page, exa_copy(page.url))
    if upload.is_valid():
        with refusals(upload):
            return stored(request, member, page, saved_file(upload.cleaned_data["file"], page.url))
    if paste.is_valid():
        with refusals(paste):
            return stored(request, member, page, pasted_text(paste.cleaned_data["text"]))

    versions = list(page.snapshots.select_related("taken_by").defer("text", "structure").order_by("-version"))
    context = {"candidate": page, "upload": upload, "paste": paste, "versions": versions}
    if versions:
        wanted = ids_in([request.GET.get("version", "")])
        shown = context["shown"] = next((version for version in versions if version.version in wanted), versions[0])
        before = next((version for version in versions if version.version < shown.version), None)
        if before and "whole" not in request.GET:
            context |= {"before": before, "diff": compare(before.text, shown.text)}
        else:
            context["source"] = render_source(shown.text, shown.structure)
    return render(request, "curation/snapshots.html", context)


def stored(request: HttpRequest, member: Member, page: Page, copy: Copy) -> HttpResponse:
    is_new = store_copy(page=page, copy=copy, by=member)
    messages.success(request, "Stored as a new snapshot." if is_new else "The text has not changed.")
    return redirect(member.study.url("curation:page", page.pk))


@curators
@require_POST
def fetch(request: HttpRequest, member: Member, page_id: int) -> HttpResponse:
    page = page_for(member, page_id)
    start_fetching(study=member.study, page_ids=[page.pk], by=member)
    return redirect(member.study.url("curation:page", page.pk))
