"""Publishing in the browser."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header, urlencode

from civi.access import study_view
from civi.errors import Refused
from civi.forms import refusals
from civi.grouping import grouped
from civi.models import Member, Role
from civi.parameters import chosen
from civi.publishing.credits import CreditsForm, attribution_of, set_credits, stored_credits
from civi.publishing.hub import HubFolder, canary_of
from civi.publishing.publishers import PUBLISHERS, Publisher
from civi.publishing.site import MOST_REPLAYS, Site
from civi.publishing.splits import MOST_PERCENT, MOST_SEED, Division, hold_back
from civi.stale import PageState
from civi.tables.zips import write_zip


class _SplitForm(forms.Form):
    percent = forms.IntegerField(label="Per cent to hold back", min_value=0, max_value=MOST_PERCENT)
    seed = forms.IntegerField(min_value=0, max_value=MOST_SEED)


@study_view(Role.LEAD)
def credits(request: HttpRequest, member: Member) -> HttpResponse:
    state = PageState(request, lambda: stored_credits(member.study))
    form = CreditsForm(request.POST or None, initial=state.values)
    if form.is_valid():
        with refusals(form), state.unchanged(form):
            set_credits(study=member.study, by=member, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect(request.path)
    return render(request, "publishing/credits.html", {"form": form, "state": state})


def _releases(request: HttpRequest, member: Member) -> dict[Publisher, Any]:
    """Of each kind, the one whose id is in the parameter of that name, or else the latest."""
    found = {}
    for publisher in PUBLISHERS:
        releases, wanted = publisher.releases(member.study), request.GET.get(publisher.kind)
        if not member.study.uses(publisher.kind):
            continue
        if release := chosen(request, publisher.kind, releases) if wanted else releases.order_by("pk").last():
            found[publisher] = release
        elif wanted:
            raise Http404
    return found


def _asked_for(request: HttpRequest, member: Member) -> tuple[Publisher, Any]:
    for publisher, release in _releases(request, member).items():
        if request.GET.get("kind", publisher.kind) == publisher.kind:
            return publisher, release
    raise Refused("There is no such release. Freeze one first.")


def _split_state(request: HttpRequest, publisher: Publisher, release: Any) -> PageState:
    splits = release.study.splits.filter(kind=publisher.kind, release=release.pk).values("percent", "seed")
    return PageState(request, lambda: splits.first() or {"percent": 0, "seed": 0})


@study_view(Role.RESEARCHER)
def home(request: HttpRequest, member: Member) -> HttpResponse:
    return _home(request, member)


def _home(request: HttpRequest, member: Member, refusal: str = "") -> HttpResponse:
    parts, replays, releases = [], [], _releases(request, member)
    shown = {publisher.kind: release.pk for publisher, release in releases.items()}
    for publisher, release in releases.items():
        division, state = Division(publisher, release), _split_state(request, publisher, release)
        parts.append(
            {
                "division": division,
                "releases": publisher.releases(member.study).order_by("-pk"),
                "canary": canary_of(release),
                "query": urlencode(shown | {"kind": publisher.kind}),
                "state": state,
                "form": _SplitForm(initial=state.values, auto_id=f"{publisher.kind}-%s"),
            }
        )
        replays += publisher.replays(release, division.held_back, member)
    context = {
        "parts": parts,
        "credits": attribution_of(member.study),
        "replays": grouped(replays, lambda replay: replay.case),
        "ticked": request.GET.getlist("replay"),
        "most_replays": MOST_REPLAYS,
        "refusal": refusal,
    }
    return render(request, "publishing/home.html", context, status=409 if refusal else 200)


@study_view(Role.LEAD)
def split(request: HttpRequest, member: Member) -> HttpResponse:
    back = f"{member.study.url('publishing:home')}?{request.GET.urlencode()}"
    if request.method == "POST":
        publisher, release = _asked_for(request, member)
        if not (form := _SplitForm(request.POST)).is_valid():
            raise Refused(f"Give a whole number from 0 to {MOST_PERCENT} as the share, and one as the seed.")
        with _split_state(request, publisher, release).unchanged():
            division = hold_back(publisher=publisher, release=release, by=member, **form.cleaned_data)
        messages.success(request, division.summary)
    return redirect(back)


@study_view(Role.RESEARCHER)
def hub_folder(request: HttpRequest, member: Member) -> StreamingHttpResponse:
    answers, private = "without-answers" not in request.GET, "held-back" in request.GET
    return _download(HubFolder(*_asked_for(request, member), by=member, answers=answers, private=private))


@study_view(Role.RESEARCHER)
def site(request: HttpRequest, member: Member) -> HttpResponseBase:
    releases, replays, allowed = _releases(request, member), request.GET.getlist("replay"), "allow-names" in request.GET
    try:
        return _download(Site(member.study, releases, by=member, replays=replays, allow_names=allowed))
    except Refused as refusal:
        return _home(request, member, str(refusal))


def _download(made: HubFolder | Site) -> StreamingHttpResponse:
    made.note_export()
    return StreamingHttpResponse(
        write_zip(((f"{made.name}/{path}", pieces) for path, pieces in made.files()), large=True),
        content_type="application/zip",
        headers={"Content-Disposition": content_disposition_header(True, f"{made.name}.zip") or ""},
    )
