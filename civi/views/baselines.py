"""What researchers do to a human baseline of any benchmark: word it, invite people and manage each of them."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from civi.baseline_forms import ExclusionForm, PseudonymsForm, TranslatedBriefingForm, briefing_values
from civi.forms import refusals
from civi.models import Member
from civi.models.participants import AbstractBaseline, AbstractParticipant
from civi.participants import (
    add_participants,
    exclude_participant,
    include_participant,
    reissue_link,
    revise_briefing,
    revoke_link,
    unused_pseudonyms,
    withdraw,
)
from civi.stale import PageState, Summary
from civi.views.participant_sessions import activate_preview_language, shared_page
from civi.views.participants import ParticipantLinks

_PLAIN_ACTIONS: dict[str | None, tuple[Callable[..., None], str]] = {
    "revoke": (revoke_link, "Their link no longer works. Their answers are kept."),
    "include": (include_participant, "They are no longer excluded."),
    "withdraw": (withdraw, "Their answers are deleted."),
}


def invite(
    request: HttpRequest, member: Member, baseline: AbstractBaseline, links: ParticipantLinks, *, at_first: int
) -> dict[str, Any]:
    """Adds the posted pseudonyms, and gives the context for participants/_links.html and _invite.html.

    `at_first` is how many pseudonyms to suggest while there is nobody.
    """
    form, tokens = PseudonymsForm(request.POST or None), {}
    if form.is_valid():
        with refusals(form):
            tokens = add_participants(baseline=baseline, by=member, **form.cleaned_data)
    if not form.errors:
        wanted = 1 if baseline.participants.exists() else at_first
        form = PseudonymsForm(initial={"pseudonyms": "\n".join(unused_pseudonyms(baseline, wanted))})
    made = [(person, links.url(token, request)) for person, token in tokens.items()]
    return {"baseline": baseline, "form": form, "links": made}


def _standing(person: AbstractParticipant) -> dict[str, object]:
    return {
        "Their link": Summary("a new one" if person.token_hash else "revoked", person.token_hash),
        "Their exclusion": person.excluded_because and f"“{person.excluded_because}”",
        "Withdrawn": bool(person.withdrawn_at),
    }


def manage_participant(
    request: HttpRequest, member: Member, person: AbstractParticipant, links: ParticipantLinks
) -> HttpResponse | dict[str, Any]:
    """Does what was posted. Gives a redirect, or the context for a page that extends participants/participant.html."""
    action = request.POST.get("action")
    form, link = ExclusionForm(request.POST if action == "exclude" else None), None
    state = PageState(request, lambda: _standing(person.baseline.participants.get(pk=person.pk)))
    if action in ("reissue", "exclude", *_PLAIN_ACTIONS) and (form.is_valid() or not form.is_bound):
        with refusals(form) if form.is_bound else nullcontext(), state.unchanged(form):
            if action == "reissue":
                link = links.url(reissue_link(participant=person, by=member), request)
            elif action == "exclude":
                exclude_participant(participant=person, by=member, **form.cleaned_data)
                messages.success(request, "They are left out of the results, and their answers are kept.")
                return redirect(request.path)
            else:
                act, said = _PLAIN_ACTIONS[action]
                act(participant=person, by=member)
                messages.success(request, said)
                return redirect(request.path)
    return {"baseline": person.baseline, "person": person, "form": form, "link": link, "state": state}


def edit_briefing(request: HttpRequest, member: Member, baseline: AbstractBaseline, layout: str) -> HttpResponse:
    """The page of its information, consent and rules. `layout` is a template with the blocks `tab` and `preview`."""
    versions = list(baseline.briefings.annotate(agreed=Count("participants")).order_by("-version"))
    state = PageState(request, lambda: briefing_values(baseline))
    form = TranslatedBriefingForm(request.POST or None, initial=state.values)
    if form.is_valid():
        fields = form.briefing_fields(baseline)
        if "draft" in request.POST:
            draft = baseline.briefings.model(baseline=baseline, version=versions[0].version, **fields)
            nobody = baseline.participants.model(baseline=baseline, pseudonym="Preview", briefing=draft)
            activate_preview_language(request, draft)
            return shared_page(request, nobody, baseline.url("preview"), "consent", is_draft=True)
        with refusals(form), state.unchanged(form):
            saved = revise_briefing(baseline=baseline, by=member, **fields)
            messages.success(request, f"New participants will see version {saved.version}.")
            if behind := ", ".join(form.languages_left_behind()):
                advice = "Check that every language still says the same, or untick those that do not."
                messages.warning(request, f"The text did not change in {behind}. {advice}")
            return redirect(baseline.url("preview" if "preview" in request.POST else "briefing"))
    context = {"baseline": baseline, "form": form, "state": state, "versions": versions, "layout": layout}
    return render(request, "participants/briefing.html", context)
