"""The pages that the participants of any human baseline see: consent, information, a break and withdrawal."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import translation
from django.utils.encoding import iri_to_uri

from civi import participants
from civi.forms import ConsentForm, refusals
from civi.models import Admission
from civi.models.participants import AbstractBriefing, AbstractParticipant
from civi.translations import LANGUAGES
from civi.views.participants import ParticipantLinks

_SECONDS_BEFORE_REDIRECT = 5


def activate_preview_language(request: HttpRequest, briefing: AbstractBriefing) -> None:
    """The one that the researcher last chose in a preview. Their browser's own has no say."""
    if (chosen := request.GET.get("language", "")) in briefing.languages:
        request.session["preview-language"] = chosen
    chosen = request.session.get("preview-language", "")
    translation.activate(chosen if chosen in briefing.languages else briefing.languages[0])


def session_page(
    request: HttpRequest, participant: AbstractParticipant, base: str, template: str, **context: Any
) -> HttpResponse:
    """A page that extends participants/layout.html. The session is below `base`. In a preview the person is unsaved."""
    baseline, is_preview = participant.baseline, participant.pk is None
    shared = {
        "base": base,
        "pseudonym": participant.pseudonym,
        "has_consented": is_preview or bool(participant.consented_at),
        "is_paid": bool(participant.admission_id),
        "agreed_at": participant.consented_at,
        "demo": baseline.study.is_demo,
        "demo_results": baseline.url("results") if baseline.study.is_demo and not is_preview else "",
        "leave_preview": baseline.url("briefing") if is_preview else "",
    }
    return render(request, template, shared | context)


def shared_page(
    request: HttpRequest, participant: AbstractParticipant, base: str, name: str, **context: Any
) -> HttpResponse:
    """The page `consent`, `information`, `personal_link`, `pause`, `withdraw` or `withdrawn`."""
    briefing = participant.briefing or participant.baseline.briefings.latest()
    context = briefing_context(briefing) | context
    return session_page(request, participant, base, f"participants/{name}.html", **context)


def briefing_context(briefing: AbstractBriefing) -> dict[str, Any]:
    languages = {code: LANGUAGES[code] for code in briefing.languages}
    return {"briefing": briefing, "wording": briefing.wording(translation.get_language()), "languages": languages}


def closing_page(
    request: HttpRequest, participant: AbstractParticipant, base: str, template: str, **context: Any
) -> HttpResponse:
    """A page that includes participants/_completion.html.

    A paid participant who has finished is sent to the platform once only, so that they can come back to withdraw.
    """
    link = participant.baseline.entry_link if participant.admission_id and participant.finished_at else None
    waiting = Admission.objects.filter(pk=participant.admission_id or 0, redirected=False)
    target = link.completion_url if link and link.completion_url and waiting.update(redirected=True) else ""
    response = session_page(request, participant, base, template, completion=link, redirecting=target, **context)
    if target:  # The content security policy lets no form lead to another site, even by a redirect.
        response["Refresh"] = f"{_SECONDS_BEFORE_REDIRECT}; url={iri_to_uri(target)}"
    return response


def ask_consent(request: HttpRequest, participant: AbstractParticipant, base: str, *, then: str) -> HttpResponse:
    form = ConsentForm(request.POST or None)
    if form.is_valid():
        with refusals(form):
            version, language = form.cleaned_data["version"], translation.get_language()
            participants.give_consent(participant=participant, version=version, language=language)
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
