"""The pages of a study's cities: uploading, deciding, and the bundle with its account of rows."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from casework.analysis.cities import drafts
from casework.analysis.cities._forms import FILE_LABELS, ChangeFilesForm, DecisionsForm, NewCityForm, ReadingForm
from casework.analysis.cities.bundle import FILES, QUIRKS, REASONS, Bundle
from casework.analysis.cities.stored import latest_bundles
from casework.models import CityDraft
from casework.packets.views.downloads import attachment
from civi.access import study_view
from civi.blobs import read_blob, stream_blob
from civi.forms import refusals
from civi.jobs.worker import drain_if_no_worker
from civi.models import Member, Role, Task
from civi.packing import unpack
from civi.stale import PageState, Summary
from civi.tables.zips import write_zip

_BUILDERS = (Role.CURATOR, Role.RESEARCHER)
_STEPS = {"files": "Files", "columns": "Columns", "families": "Families and units"}


@study_view(*_BUILDERS)
def city_list(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    form = NewCityForm(request.POST, request.FILES) if request.method == "POST" else NewCityForm()
    if form.is_valid():
        with refusals(form):
            draft = drafts.start_draft(study=study, name=form.cleaned_data["name"], uploads=form.uploads(), by=member)
            return redirect(study.url("cities:draft", draft.pk))
    unbuilt = study.city_drafts.filter(bundle=None).select_related("job").defer("findings", "choices").order_by("-pk")
    context = {"form": form, "bundles": latest_bundles(study), "drafts": unbuilt}
    return render(request, "casework/cities/list.html", context)


@study_view(*_BUILDERS)
def draft_page(request: HttpRequest, member: Member, city_draft_id: int) -> HttpResponse:
    draft = member.study.city_drafts.filter(pk=city_draft_id).select_related("job").first()
    is_poll = "HX-Request" in request.headers
    if draft and draft.job and drafts.is_working(draft):
        drain_if_no_worker(draft.job)
        if request.method == "POST":
            messages.warning(request, "Nothing was changed: the files were already being worked on.")
            return redirect(request.path)
        packed = draft.job.tasks.values_list("progress", flat=True).first()
        context = {"draft": draft, "progress": unpack(packed) if packed else {}}
        return render(request, f"casework/cities/{'_progress' if is_poll else 'working'}.html", context)
    if is_poll:
        return HttpResponseClientRefresh()
    draft = draft or get_object_or_404(member.study.city_drafts, pk=city_draft_id)
    if draft.bundle_id:
        if request.method == "POST":
            messages.warning(request, "Nothing was changed: this bundle was already built.")
        return redirect(member.study.url("cities:bundle", draft.bundle_id))
    return _step(request, member, draft)


def _step(request: HttpRequest, member: Member, draft: CityDraft) -> HttpResponse:
    """The step in `?step=`, or else the furthest that the last reading allows."""
    steps = list(_STEPS)[: 1 + ("files" in draft.findings) + ("types" in draft.findings)]
    step = asked if (asked := request.GET.get("step", "")) in steps else steps[-1]
    data = request.POST if request.method == "POST" and asked == step else None
    if request.method == "POST" and data is None:
        messages.warning(request, "Nothing was changed: the files have been read again since that page was opened.")
    form: Any
    if step == "files":
        form = ChangeFilesForm(draft, data, None if data is None else request.FILES)
    else:
        form = (ReadingForm if step == "columns" else DecisionsForm)(draft, data)

    def current() -> dict[str, Summary]:
        stored = CityDraft.objects.filter(pk=draft.pk).values_list("job", "choices").first()
        return {"The files or the choices": Summary("different", stored)}

    state = PageState(request, current)
    if form.is_valid():
        with refusals(form), state.unchanged(form):
            if step == "files":
                drafts.change_files(
                    draft=draft, uploads=form.uploads(), removed=form.cleaned_data["removed"], by=member
                )
            elif step == "columns":
                drafts.read_files(draft=draft, choices=form.choices(), by=member)
            elif "save" in request.POST:
                drafts.save_choices(draft=draft, choices=form.choices())
                messages.success(request, "Your choices are saved.")
            else:
                drafts.build_draft(draft=draft, choices=form.choices(), by=member)
            return redirect(request.path)
    context = {
        "draft": draft,
        "found": draft.findings,
        "kept_until": draft.job and draft.job.created_at + drafts.UPLOADS_KEPT_FOR,
        "form": form,
        "state": state,
        "step": step,
        "has_stopped": bool(draft.job and draft.job.tasks.exclude(state=Task.State.DONE).exists()),
        "steps": [(name, _STEPS[name]) for name in steps],
        "files": [(FILE_LABELS[file.role], file) for file in draft.files.select_related("blob").order_by("pk")],
        "rows": sum(kind["rows"] for kind in draft.findings.get("types", [])),
    }
    return render(request, f"casework/cities/{step}.html", context)


@study_view(*_BUILDERS)
@require_POST
def discard(request: HttpRequest, member: Member, city_draft_id: int) -> HttpResponse:
    draft = get_object_or_404(member.study.city_drafts, pk=city_draft_id)
    if not draft.bundle_id:
        drafts.discard_draft(draft=draft, by=member)
        messages.success(request, f"The uploads for {draft.name} are deleted.")
    return redirect(member.study.url("cities:list"))


@study_view(*_BUILDERS)
def bundle_page(request: HttpRequest, member: Member, city_bundle_id: int) -> HttpResponse:
    stored = get_object_or_404(member.study.city_bundles, pk=city_bundle_id)
    manifest = stored.manifest
    shown = stored.files.filter(path__in=["families.csv", "units.csv"]).values_list("path", "blob")
    tables = Bundle({path: read_blob(blob) for path, blob in shown})
    context = {
        "bundle": stored,
        "manifest": manifest,
        "dropped": [(REASONS[reason], manifest["rows"]["dropped"][reason]) for reason in REASONS],
        "quirks": [(QUIRKS[quirk], manifest["quirks"][quirk]) for quirk in QUIRKS if manifest["quirks"].get(quirk)],
        "families": sorted(manifest["families"].items()),
        "absent": sorted(manifest["absent"].items()),
        "types": tables.rows("families.csv"),
        "units": tables.rows("units.csv"),
        "revisions": member.study.city_bundles.filter(code=stored.code).defer("manifest").order_by("-revision"),
    }
    return render(request, "casework/cities/bundle.html", context)


@study_view(*_BUILDERS)
def download(request: HttpRequest, member: Member, city_bundle_id: int) -> StreamingHttpResponse:
    stored = get_object_or_404(member.study.city_bundles, pk=city_bundle_id)
    blobs = dict(stored.files.values_list("path", "blob"))
    entries = ((path, stream_blob(blobs[path])) for path in FILES)
    return attachment(f"{stored.code}-{stored.revision}.zip", write_zip(entries), "application/zip")
