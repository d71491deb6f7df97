"""The desk's one view. It has no route: a review or a baseline checks who is asking, and then calls `serve_desk`."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, cast

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext

from casework.checks import LARGEST_FILE
from casework.desk import _records, drafts
from casework.desk._answers import Reading
from casework.desk._controls import WHOLE_ANSWER, form_of, saved_fields
from casework.desk.showing import shown_answer
from casework.models import Case, Draft, Submission
from casework.packet_format.packet import Packet
from casework.packets.stored import packet_of
from casework.packets.views.downloads import attachment
from civi.blobs import stream_blob
from civi.errors import Refused
from civi.models import Member
from civi.outbox import EntryForm, Outdated, conflict_reply, wrong_member_reply
from civi.text import clean

_MOST_PERIODS = 500


@dataclass(frozen=True)
class Desk:
    """One person's view of a case. With a `draft` they work it; with a `submission` or only a `case` they read."""

    back_url: str
    back_label: str = "Back"
    draft: Draft | None = None
    submission: Submission | None = None
    case: Case | None = None
    packet: Packet | None = None
    """A case that is not stored, for a draft without one. `on_try` then takes the place of handing in."""
    on_try: Callable[[Any, dict[str, str]], object] | None = None
    """Gets the answer, and the hash of each upload by its path."""
    done_url: str = ""
    """Where they go after handing in. By default they stay."""
    by: Member | None = None
    on_hand_in: Callable[[Submission], object] | None = None
    """Runs in the transaction that freezes the submission."""
    grade: bool = True
    """Whether handing in queues a job that grades it."""
    may_give_up: bool = False
    outbox_scope: str = "desk"
    """Someone who is no member needs one of their own."""
    panel: str = ""
    """A template to draw above the answer, with `context`."""
    context: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def _case(self) -> Case | None:
        work = self.draft or self.submission
        return self.case or (work.case if work else None)

    @property
    def _submission(self) -> Submission | None:
        return self.submission or (self.draft.submission if self.draft else None)

    @cached_property
    def _schema(self) -> dict[str, Any]:
        return (self.packet or cast(Case, self._case)).schema

    @cached_property
    def _packet(self) -> Packet:
        return self.packet or packet_of(cast(Case, self._case), with_key=False)


class _Post(EntryForm):
    late = forms.IntegerField(min_value=0, max_value=10**13, required=False)
    periods = forms.RegexField(r"^(\d{1,12}-\d{1,12} ?)*$", required=False, max_length=26 * _MOST_PERIODS)

    def periods_at_work(self) -> list[tuple[float, float]]:
        """The browser gives each start and end as milliseconds before the post was made, whatever its clock says."""
        made_at = time.time() - (self.cleaned_data["late"] or 0) / 1000
        ages = (period.split("-") for period in self.cleaned_data["periods"].split())
        return [(made_at - int(start) / 1000, made_at - int(end) / 1000) for start, end in ages]


def serve_desk(request: HttpRequest, desk: Desk) -> HttpResponseBase:
    """Answers all of a desk's requests at the one path. The caller's decorator shows a `Refused`."""
    if request.method == "POST":
        return _post(request, desk)
    for name, view in {"record": _records.read, "search": _records.search, "download": _records.download}.items():
        if name in request.GET:
            return view(request, desk._packet)
    if "upload" in request.GET and (owner := desk._submission or desk.draft):
        file: Any = get_object_or_404(owner.files.all(), pk=_records.number_in(request, "upload"))
        return attachment(file.path, stream_blob(file.blob_id))
    return desk_page(request, desk)


def desk_page(request: HttpRequest, desk: Desk) -> HttpResponse:
    """The page alone, whatever the request: for showing the errors of a form in `desk.panel`."""
    records, schema, submission = _records.records_of(desk._packet), desk._schema, desk._submission
    context = {
        **desk.context,
        "desk": desk,
        "packet": desk._packet,
        "is_demo": desk._case and desk._case.study.is_demo,
        "url": request.path,
        "inbox": [record for record in records if record.in_inbox],
        "records": [record for record in records if not record.in_inbox],
        "details": _details(desk._packet.details),
        "submission": submission,
    }
    if submission:
        context |= {"answer": shown_answer(schema, submission.answer), "uploads": _uploads(submission)}
    elif draft := desk.draft:
        get_token(request)
        state = _state(draft, desk._schema)
        setup = {"form": asdict(form_of(schema)), "state": state, "largestFile": LARGEST_FILE}
        context |= {"draft": draft, "setup": setup, "fields": state["fields"], **_upload_context(draft, desk)}
        context["schema"] = json.dumps(schema, indent=2, ensure_ascii=False)
    response = render(request, "casework/desk/desk.html", context)
    add_never_cache_headers(response)
    return response


def _details(details: dict[str, Any]) -> dict[str, Any] | None:
    """The brief of a case that has its question in `details`."""
    if not details:
        return None
    others = {name: value for name, value in details.items() if name != "question"}
    return {"question": details.get("question", ""), "others": others and shown_answer({}, others)}


def _uploads(owner: Draft | Submission) -> list[Any]:
    return list(owner.files.select_related("blob").order_by("path"))


def _upload_context(draft: Draft, desk: Desk) -> dict[str, Any]:
    uploads = _uploads(draft)
    paths = {file.path for file in uploads}
    asked_for = _records.asked_for(desk._packet).items()
    lacking = [{"path": path, "title": title} for path, title in asked_for if path not in paths]
    return {"uploads": uploads, "lacking": lacking}


def _field_names(schema: dict[str, Any]) -> list[str]:
    return [*dict(saved_fields(form_of(schema))), WHOLE_ANSWER]


def _state(draft: Draft, schema: dict[str, Any]) -> dict[str, Any]:
    reading = Reading(schema, draft.fields)
    return {
        "version": draft.version,
        "fields": {name: [draft.fields.get(name, "")] for name in _field_names(schema)},
        "problems": [asdict(remark) for remark in reading.problems],
        "notes": [asdict(remark) for remark in reading.notes],
    }


def _post(request: HttpRequest, desk: Desk) -> HttpResponse:
    draft, form, action = desk.draft, _Post(request.POST), request.POST.get("action", "save")
    if desk.by and request.POST.get("member", str(desk.by.pk)) != str(desk.by.pk):
        return wrong_member_reply()
    if not draft or request.GET.get("draft") != str(draft.pk):
        raise Refused(gettext("This page is out of date. Copy what you need from it, and then load it again."))
    if not form.is_valid() or action not in _ACTIONS:
        return HttpResponse(
            gettext("That could not be saved: it is not from this form."), status=400, content_type="text/plain"
        )
    if periods := form.periods_at_work():
        drafts.record_time(draft=draft, periods=periods)
    try:
        return JsonResponse(_ACTIONS[action](request, desk, draft, form))
    except Outdated as refusal:
        return conflict_reply(refusal, **_state(draft, desk._schema))


def _save(request: HttpRequest, desk: Desk, draft: Draft, form: _Post) -> dict[str, Any]:
    fields = {name: clean(request.POST.get(name, "")) for name in _field_names(desk._schema)}
    versions = {name: form.cleaned_data[name] for name in ("version", "next_version")}
    drafts.save_fields(draft=draft, fields=fields, **versions)
    return _state(draft, desk._schema)


def _change_files(request: HttpRequest, desk: Desk, draft: Draft, form: _Post) -> dict[str, Any]:
    action, path, name = (clean(request.POST.get(key, "")) for key in ("action", "path", "name"))
    if action == "remove":
        drafts.remove_file(draft=draft, path=path)
    elif action == "rename":
        drafts.rename_file(draft=draft, path=path, name=name)
    elif action == "upload":
        if not (file := request.FILES.get("file")):
            raise Refused(gettext("No file arrived."))
        suffix = PurePosixPath(name).suffix.lower()
        if name and PurePosixPath(file.name or "").suffix.lower() != suffix:
            message = gettext("“%(name)s” is asked for, so save it as a %(suffix)s file.")
            raise Refused(message % {"name": name, "suffix": suffix})
        drafts.add_file(draft=draft, name=name or file.name or "", content=file)
    context = {"url": request.path, "draft": draft, **_upload_context(draft, desk)}
    return {"html": render_to_string("casework/desk/_uploads.html", context)}


def _check(request: HttpRequest, desk: Desk, draft: Draft, form: _Post) -> dict[str, Any]:
    if draft.submission_id:
        return {"url": desk.done_url or request.path}
    digest, reading = drafts.digest_of(draft), Reading(desk._schema, draft.fields)
    if obstacles := reading.obstacles():
        return _state(draft, desk._schema) | {"obstacles": [asdict(remark) for remark in obstacles]}
    context = {
        "url": request.path,
        "answer": shown_answer(desk._schema, reading.answer),
        **_upload_context(draft, desk),
    }
    return _state(draft, desk._schema) | {
        "digest": digest,
        "html": render_to_string("casework/desk/_handed_in.html", context),
    }


@transaction.atomic
def _end(request: HttpRequest, desk: Desk, draft: Draft, form: _Post) -> dict[str, Any]:
    """A repeat, as after a reply that was lost, goes on as the first did."""
    checked = request.POST.get("digest", "")
    if desk.on_try:
        desk.on_try(*drafts.finished_work(draft, desk._schema, checked))
    elif not draft.submission_id:
        if request.POST["action"] == "hand-in":
            submission = drafts.hand_in(draft=draft, by=desk.by, checked=checked, grade=desk.grade)
        elif desk.may_give_up:
            submission = drafts.give_up(draft=draft, by=desk.by, grade=desk.grade)
        else:
            raise Refused("This case must be handed in.")
        if desk.on_hand_in:
            desk.on_hand_in(submission)
    return {"url": desk.done_url or request.path}


_ACTIONS: dict[str, Callable[[HttpRequest, Desk, Draft, _Post], dict[str, Any]]] = {
    "save": _save,
    "time": lambda *_: {},
    "check": _check,
    **dict.fromkeys(["upload", "rename", "remove", "list"], _change_files),
    **dict.fromkeys(["hand-in", "give-up"], _end),
}
