"""The list of cases, a case's page, and marking cases."""

import json
from email import message_from_bytes, policy
from typing import Any

from django.contrib import messages
from django.db.models import Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from casework.models import Case, Key, KeyFile
from casework.packets.exporting import cases_to_export
from casework.packets.labels import set_disclosed, set_validated_elsewhere, why_keys_are_hidden
from casework.packets.releases import select_for_release
from casework.packets.soundness import soundness_warnings
from casework.packets.standing import with_standing
from civi.access import study_view
from civi.blobs import read_blob
from civi.errors import Refused
from civi.models import Member, Role
from civi.parameters import chosen, ids_in, page_of, search_words
from civi.text import clean, counted

_MOST_BRIEF_BYTES, _MOST_BRIEF_CHARACTERS = 5 * 1024**2, 20_000
_MARKS = {
    "disclose": "Marked {} as disclosed.",
    "undisclose": "Marked {} as not disclosed.",
    "label": "Labelled {} as not reviewed here.",
    "unlabel": "Removed the label from {}.",
}


@study_view()
def case_list(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    release = chosen(request, "release", study.case_releases.all())
    cases = with_standing(cases_to_export(study, release)).annotate(
        has_key=Exists(Key.objects.filter(case=OuterRef("pk"))),
        is_disclosed=Exists(study.disclosures.filter(code=OuterRef("code"))),
    )
    labels = list(cases.values_list("kind", "function"))
    selection = select_for_release(study)
    waiting = [case.pk for left_out in selection.left_out.values() for case in left_out]
    standings = {
        "waiting": ("Not ready for a release", Q(pk__in=waiting)),
        "ready": ("Ready for a release", Q(pk__in=[case.pk for case in selection.taken])),
        "keyless": ("Without a key", Q(has_key=False)),
        "disclosed": ("Disclosed", Q(is_disclosed=True)),
    }
    if release:
        reviewed = Q(pk__in=release.items.filter(reviewed_here=True).values("case"))
        standings["reviewed"] = ("Reviewed here before the release", reviewed)
    filters = {
        "kind": {kind: (Case.Kind(kind).label, Q(kind=kind)) for kind, _ in sorted(labels)},
        "function": {name: (name, Q(function=name)) for name in sorted({name for _, name in labels if name})},
        "standing": standings,
    }
    selects = []
    for name, choices in filters.items():
        if (value := request.GET.get(name, "")) in choices:
            cases = cases.filter(choices[value][1])
        if len(choices) > 1 or value in choices:
            selects.append((name, value, [(choice, label) for choice, (label, _) in choices.items()]))
    words = search_words(request)
    found = [case for case in cases.defer("schema_json", "details").order_by("code") if _matches(case, words)]
    context = {
        "page": page_of(request, found, 100),
        "total": len(labels),
        "words": words,
        "selects": selects,
        "release": release,
        "releases": study.case_releases.order_by("-pk"),
    }
    return render(request, "casework/packets/list.html", context)


def _matches(case: Case, words: str) -> bool:
    """Tags are JSON, which SQLite cannot search for accented letters."""
    text = " ".join([case.code, case.title, case.function, case.family, *case.tags]).casefold()
    return all(word in text for word in words.casefold().split())


@study_view()
def case_detail(request: HttpRequest, member: Member, case_id: int) -> HttpResponse:
    study = member.study
    case = get_object_or_404(with_standing(study.cases.all()), pk=case_id)
    revisions = study.cases.filter(code=case.code).select_related("created_by").prefetch_related("releases")
    files = list(case.files.select_related("blob").order_by("path"))
    brief = next((file for file in files if file.path == case.assignment), None)
    hidden = why_keys_are_hidden(member, [case.code])
    context = {
        "case": case,
        "revisions": list(revisions.defer("schema_json", "details").order_by("-revision")),
        "files": files,
        "brief": _brief(brief.path, read_blob(brief.blob_id)) if brief and brief.blob.size < _MOST_BRIEF_BYTES else {},
        "details": [(name, _as_text(value)) for name, value in case.details.items()],
        "schema": _as_text(case.schema),
        "has_key": Key.objects.filter(case=case).exists(),
        "why_hidden": hidden,
        "key_files": [] if hidden else KeyFile.objects.filter(key=case.pk).select_related("blob").order_by("path"),
        "is_disclosed": study.disclosures.filter(code=case.code).exists(),
    }
    return render(request, "casework/packets/case.html", context)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


def _brief(path: str, content: bytes) -> dict[str, Any]:
    """An email's headers and plain text, or nothing if it cannot be read."""
    if not path.lower().endswith(".eml"):
        return {}
    try:
        message = message_from_bytes(content, policy=policy.default)
        headers = {name: clean(str(message[name])) for name in ("From", "To", "Date", "Subject") if name in message}
        body = message.get_body(("plain",))
        text = body.get_payload(decode=True).decode(body.get_content_charset("utf-8"), "replace") if body else ""  # type: ignore[union-attr]
    except (LookupError, ValueError, AttributeError, RecursionError):
        return {}
    return {"headers": headers, "text": clean(text).strip()[:_MOST_BRIEF_CHARACTERS]}


@study_view(Role.RESEARCHER)
@require_POST
def mark(request: HttpRequest, member: Member) -> HttpResponse:
    study, action = member.study, request.POST.get("mark", "")
    cases = list(study.cases.filter(pk__in=ids_in(request.POST.getlist("case"))))
    if not cases or action not in _MARKS:
        raise Refused("Tick the cases first.")
    if action.endswith("disclose"):
        changed = set_disclosed(study=study, cases=cases, disclosed=action == "disclose", by=member)
    else:
        changed = set_validated_elsewhere(study=study, cases=cases, validated=action == "label", by=member)
    messages.success(request, _MARKS[action].format(counted(changed, "case")) if changed else "That was already so.")
    for warning in soundness_warnings(study, cases) if action == "label" else ():
        messages.warning(request, warning)
    if "from_case" in request.POST:
        return redirect(study.url("cases:case", cases[0].pk))
    return redirect(f"{study.url('cases:list')}?{request.GET.urlencode()}".removesuffix("?"))
