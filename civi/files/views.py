"""Import and export in the browser."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django_htmx.http import HttpResponseClientRefresh

from civi.access import study_view
from civi.files.exporters import SCOPES, Export, exporters
from civi.files.forms import OptionsForm, UploadForm
from civi.files.importers import importers
from civi.files.uploads import Upload
from civi.forms import refusals
from civi.models import Member, Role
from civi.tables import CONTENT_TYPES

WHOLE_STUDY = "all"


@study_view(Role.CURATOR, Role.RESEARCHER)
def home(request: HttpRequest, member: Member) -> HttpResponse:
    form = UploadForm(member, request.POST, request.FILES) if request.method == "POST" else UploadForm(member)
    if form.is_valid():
        with refusals(form):
            upload = Upload.stage(member=member, files=form.cleaned_data.pop("uploads"))
            upload.start(options=form.cleaned_data, dry_run=True)
            return redirect(member.study.url("files:upload", upload.token))
    context = {
        "form": form,
        "unfinished": Upload.unfinished(member),
        "importable": [importer.name for importer in importers() if member.may(*importer.roles)],
        "exporters": [
            exporter for exporter in exporters() if member.study.uses_questions and member.may(*exporter.roles)
        ],
        "scope_noun": SCOPES.noun,
        "scopes": SCOPES.of(member.study),
        "scope": _chosen_scope(request, member),
    }
    return render(request, "files/home.html", context)


@study_view(Role.CURATOR, Role.RESEARCHER)
def review_upload(request: HttpRequest, member: Member, token: str) -> HttpResponse:
    upload = Upload(member, token)
    outcome = upload.outcome()
    if "HX-Request" in request.headers:
        return HttpResponse(status=204) if outcome and outcome.working else HttpResponseClientRefresh()
    if outcome is None:
        messages.warning(request, "That upload is no longer held. Choose the files again.")
        return redirect(member.study.url("files:home"))
    if outcome.working:
        return redirect(request.path) if request.POST else render(request, "files/working.html", {"outcome": outcome})
    if "discard" in request.POST:
        upload.discard()
        return redirect(member.study.url("files:home"))
    form = OptionsForm(member, request.POST if request.method == "POST" else None, outcome=outcome)
    if form.is_valid():
        # What is imported is what was previewed: other options get a new preview first.
        confirmed = "import" in request.POST and not form.has_changed()
        if "leave_out_faulty" in request.POST:
            form.cleaned_data["leave_out"] += outcome.faulty_among_sound
        upload.start(options=form.cleaned_data, dry_run=not confirmed, as_previewed="as_previewed" in request.POST)
        if "import" in request.POST and not confirmed and not outcome.imported:
            messages.warning(request, "Nothing is imported yet. This is the preview with your changed options.")
        return redirect(request.path)
    return render(request, "files/upload.html", {"form": form, "outcome": outcome})


@study_view()
def download(request: HttpRequest, member: Member, kind: str, ending: str) -> StreamingHttpResponse:
    exporter = next((one for one in exporters() if one.kind == kind and ending in one.formats), None)
    if exporter is None:
        raise Http404
    if not member.may(*exporter.roles):
        raise PermissionDenied(f"This export is for the study’s {' and '.join(f'{role}s' for role in exporter.roles)}.")
    study, scope = member.study, _chosen_scope(request, member)
    page_text = request.GET.get("page-text") == "1"
    return export_download(Export(exporter, study=study, scope=scope, by=member, format=ending, page_text=page_text))


def export_download(export: Export, label: str = "") -> StreamingHttpResponse:
    """The file is named after the study, the scope, and the label or else the kind."""
    parts = [export.study.slug, export.scope and export.scope.name, label or export.exporter.kind]
    name = slugify(" ".join(filter(None, parts)), allow_unicode=True)
    return StreamingHttpResponse(
        export.pieces(),
        content_type=CONTENT_TYPES.get(export.format, "application/zip"),
        headers={"Content-Disposition": content_disposition_header(True, f"{name}.{export.format}") or ""},
    )


def _chosen_scope(request: HttpRequest, member: Member) -> Any:
    if (chosen := request.GET.get(SCOPES.noun)) == WHOLE_STUDY:
        return None
    by_id = {str(scope.pk): scope for scope in SCOPES.of(member.study)}
    if chosen and chosen not in by_id:
        raise Http404
    return by_id[chosen] if chosen else next(iter(by_id.values()), None)
