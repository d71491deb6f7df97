"""The pages that the participants of any human baseline see: consent, information, a break and withdrawal."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from civi import participants
from civi.forms import ConsentForm, refusals
from civi.models.participants import AbstractParticipant
from civi.views.participants import ParticipantLinks


def session_page(
    request: HttpRequest, participant: AbstractParticipant, base: str, template: str, **context: Any
) -> HttpResponse:
    """A page that extends participants/layout.html. The session is below `base`. In a preview the person is unsaved."""
    baseline, is_preview = participant.baseline, participant.pk is None
    shared = {
        "base": base,
        "pseudonym": participant.pseudonym,
        "has_consented": is_preview or bool(participant.consented_at),
        "agreed_at": participant.consented_at,
        "demo": baseline.study.is_demo,
        "demo_results": baseline.url("results") if baseline.study.is_demo and not is_preview else "",
        "leave_preview": baseline.url("briefing") if is_preview else "",
    }
    return render(request, template, shared | context)


def shared_page(
    request: HttpRequest, participant: AbstractParticipant, base: str, name: str, **context: Any
) -> HttpResponse:
    """The page `consent`, `information`, `pause`, `withdraw` or `withdrawn`."""
    briefing = participant.briefing or participant.baseline.briefings.latest()
    return session_page(request, participant, base, f"participants/{name}.html", **{"briefing": briefing} | context)


def ask_consent(request: HttpRequest, participant: AbstractParticipant, base: str, *, then: str) -> HttpResponse:
    form = ConsentForm(request.POST or None)
    if form.is_valid():
        with refusals(form):
            participants.give_consent(participant=participant, version=form.cleaned_data["version"])
            return redirect(then)
    return shared_page(request, participant, base, "consent", form=form)


def offer_pause(request: HttpRequest, participant: AbstractParticipant, links: ParticipantLinks) -> HttpResponse:
    """Posting makes this browser forget the link, for a computer that others use."""
    if request.method != "POST":
        return shared_page(request, participant, links.session_path(participant), "pause")
    return links.forget(participant)


def offer_withdrawal(request: HttpRequest, participant: AbstractParticipant, base: str) -> HttpResponse:
    if request.method != "POST":
        return shared_page(request, participant, base, "withdraw")
    participants.withdraw(participant=participant)
    return redirect(base)
