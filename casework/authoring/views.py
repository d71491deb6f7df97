"""The list of one's drafts, the editor, and trying a draft on the desk."""

import re
from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from casework.authoring import drafts
from casework.authoring._building import EXAMPLES
from casework.authoring._form import DraftForm, is_input
from casework.authoring._items import TYPES
from casework.checks import Runtime, assess
from casework.desk.drafts import finished_work
from casework.desk.views import Desk, serve_desk
from casework.documents.stored import packet_document
from casework.grading.grades import unsaved_grade
from casework.kinds import KINDS
from casework.models import CaseDraft, Draft
from casework.packet_format.packet import Files, Packet
from casework.packets.blinding import may_read
from casework.packets.stored import latest_cases, packet_of
from casework.packets.views.downloads import attachment
from casework.review.cases import reviews_readable_by
from casework.sandboxing import sandbox_backend
from civi.access import study_view
from civi.blobs import read_blob, stream_blob
from civi.errors import Refused
from civi.models import Member, Role
from civi.outbox import EntryForm, Outdated, conflict_reply, from_outbox, wrong_member_reply
from civi.parameters import chosen, ids_in, page_of

_for_authors = study_view(Role.RESEARCHER, Role.VALIDATOR)


def _own(member: Member, pk: int) -> CaseDraft:
    return get_object_or_404(member.case_drafts.select_related("base"), pk=pk)


@_for_authors
def draft_list(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        return redirect(member.study.url("authoring:draft", drafts.start_draft(by=member).pk))
    own = member.case_drafts.select_related("base", "stored_as").defer("items").order_by("-changed_at")
    return render(request, "casework/authoring/drafts.html", {"page": page_of(request, own)})


@_for_authors
@require_POST
def repair(request: HttpRequest, member: Member, case_id: int) -> HttpResponse:
    draft = drafts.start_repair(case=get_object_or_404(member.study.cases, pk=case_id), by=member)
    return redirect(member.study.url("authoring:draft", draft.pk))


@_for_authors
def editor(request: HttpRequest, member: Member, case_draft_id: int) -> HttpResponseBase:
    draft = _own(member, case_draft_id)
    if request.method == "POST":
        return _save(request, member, draft)
    if file := chosen(request, "file", draft.files.all()):
        return attachment(file.path, stream_blob(file.blob_id))
    if "unreadable" in request.GET:
        return _unreadable(request, draft)
    form, files = DraftForm(draft), list(draft.files.select_related("blob").order_by("path"))
    examples = {file.path: file for file in files if file.path.startswith(EXAMPLES)}
    context = {
        "draft": draft,
        "form": form,
        "cards": [card | {"example": examples.get(EXAMPLES + card["file"])} for card in form.cards],
        "records": [file for file in files if file.path not in examples],
        "types": [(kind, label) for kind, label in TYPES.items() if kind != "script" or member.is_lead],
        "has_email": not draft.base or "body" in draft.typed,
    }
    if base := draft.base:
        reviews = reviews_readable_by(member).filter(case=base).exclude(note="").exclude(handed_in_at=None)
        latest = latest_cases(member.study).get(code=base.code)
        context |= {"notes": reviews if may_read(member)(base.code) else (), "later": latest != base and latest}
    return render(request, "casework/authoring/editor.html", context)


def _unreadable(request: HttpRequest, draft: CaseDraft) -> HttpResponse:
    """The records that the desk cannot show whole. The editor loads it apart, since reading new ones takes a while."""
    files = sorted(Files(drafts.built(draft).packet.files).entries.items())
    problems = [(path, problem) for path, file in files if (problem := packet_document(path, file).problem)]
    return render(request, "casework/authoring/_unreadable.html", {"problems": problems})


def _save(request: HttpRequest, member: Member, draft: CaseDraft) -> HttpResponse:
    entry = EntryForm(request.POST)
    if request.POST.get("member", str(member.pk)) != str(member.pk):
        return wrong_member_reply()
    if not entry.is_valid():
        raise Refused("That could not be saved: it is not from this form.")
    typed = {name: str(request.POST[name]) for name in request.POST if is_input(name)}
    seen, proposed = entry.cleaned_data["version"], entry.cleaned_data["next_version"]

    def state() -> dict[str, Any]:
        texts = dict.fromkeys(typed, "") | DraftForm(draft).texts()
        return {"version": draft.version, "fields": {name: [text] for name, text in texts.items()}}

    try:
        drafts.save_typed(draft=draft, typed=typed, seen=seen, proposed=proposed)
    except Outdated as refusal:
        if from_outbox(request):
            return conflict_reply(refusal, **state())
        raise
    return JsonResponse(state()) if from_outbox(request) else redirect(request.path)


@_for_authors
@require_POST
def change(request: HttpRequest, member: Member, case_draft_id: int) -> HttpResponse:
    """`do` is a verb, a space and its object."""
    draft, study = _own(member, case_draft_id), member.study
    verb, _, what = request.POST.get("do", "").partition(" ")
    place = what
    match verb:
        case "add":
            place = drafts.add_item(draft=draft, kind=what)
        case "remove" | "restore" | "up" | "add-column":
            drafts.change_item(draft=draft, item_id=what, change=verb)
        case "upload" if what == "records":
            drafts.add_records(draft=draft, uploads=request.FILES.getlist("records"))
        case "upload" if upload := request.FILES.get(what):
            drafts.add_example(draft=draft, item_id=what, upload=upload)
        case "remove-file":
            drafts.remove_file(draft=draft, file_id=max(ids_in([what]), default=0))
            place = "records"
        case "put-away" | "reopen":
            drafts.set_put_away(draft=draft, put_away=verb == "put-away")
            if verb == "put-away":
                return redirect(study.url("authoring:drafts"))
        case "try":
            return redirect(study.url("authoring:try", draft.pk))
        case "send":
            case = drafts.send_for_review(draft=draft, replacing=max(ids_in([what]), default=None))
            messages.success(request, f"Stored {case.code} as revision {case.revision}. It awaits two reviews.")
            return redirect(study.url("case-review:case", case.pk))
    anchor = f"#{place}" if re.fullmatch(r"f\d+|records", place) else ""
    return redirect(study.url("authoring:draft", draft.pk) + anchor)


@_for_authors
def checks(request: HttpRequest, member: Member, case_draft_id: int) -> HttpResponse:
    """What is left to do, and the checks on the checks. The editor loads it after every save."""
    result = drafts.built(draft := _own(member, case_draft_id))
    unchanged = draft.base and result.packet == packet_of(draft.base, with_key=True)
    context: dict[str, Any] = {"problems": result.problems, "unchanged": unchanged}
    try:
        audit = drafts.audit_draft(result)
    except Refused as refusal:
        audit, context["untested"] = None, str(refusal)
    if audit:
        findings = [replace(one, detail=_with_names(one.detail, result.packet)) for one in audit.findings]
        warnings = [_with_names(warning, result.packet) for warning in audit.warnings]
        context |= {"sound": audit.sound, "findings": findings, "warnings": warnings}
    return render(request, "casework/authoring/_checks.html", context)


def _with_names(text: str, packet: Packet) -> str:
    """With the names that the author gave in place of JSON Pointers and the ids of checks."""
    fields = packet.schema.get("properties", {})
    titles = {name: f"“{node['title']}”" for name, node in fields.items() if isinstance(node, dict) and "title" in node}
    named = r"(?<!\S)/(\w+)(?![\w/])|“(\w+)”(?= expects)"
    return re.sub(named, lambda found: titles.get(found[1] or found[2], found[0]), text)


@_for_authors
def trial(request: HttpRequest, member: Member, case_draft_id: int) -> HttpResponseBase:
    """The draft on the desk. Handing in stores nothing, and comes back here with `?result`."""
    draft = _own(member, case_draft_id)
    result, back = drafts.built(draft), member.study.url("authoring:draft", draft.pk)
    if not result.has_whole_key:
        if request.method == "POST":
            raise Refused("The case has changed in another tab, and is not finished.")
        messages.error(request, "Finish its fields before you try it. What is left to do is listed under Checks.")
        return redirect(back)
    with transaction.atomic():
        draft.refresh_from_db(from_queryset=CaseDraft.objects.select_for_update())
        work = draft.trial = draft.trial or Draft.objects.create()
        draft.save(update_fields=["trial"])
    desk = Desk(
        back,
        "Your draft",
        draft=work,
        packet=replace(result.packet, private={}),
        on_try=lambda *_: None,
        done_url=f"{request.path}?result",
        by=member,
        panel="casework/authoring/_trial.html",
        context=_tried(result.packet, work) if "result" in request.GET else {},
    )
    return serve_desk(request, desk)


def _tried(packet: Packet, work: Draft) -> dict[str, Any]:
    try:
        answer, uploads = finished_work(work, packet.schema)
    except Refused:
        return {}
    checker = KINDS[packet.kind].make_checker(packet.schema, packet.private)
    files = {path: read_blob(sha256) for path, sha256 in uploads.items()}
    return {"grade": unsaved_grade(assess(checker, answer, files, runtime=Runtime(backend=sandbox_backend)))}
