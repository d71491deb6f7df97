"""The views of a participant's session."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache

from civi.access import View, from_script, public
from civi.errors import Refused
from civi.outbox import Outdated, conflict_reply, from_outbox
from civi.views import recruitment
from civi.views.participant_sessions import ask_consent, offer_pause, offer_withdrawal
from civi.views.participants import ParticipantLinks
from evaluation.baseline import answering
from evaluation.baseline.forms import AnswerForm
from evaluation.baseline.models import AbstractResponse, Baseline, Participant
from evaluation.baseline.views import screens
from evaluation.baseline.views.screens import Sitting


def _people(request: HttpRequest) -> QuerySet[Participant]:
    """Most requests are saves, which need none of the rows that a page shows."""
    related = ["baseline__release__study", "briefing"] if request.method == "GET" else ["baseline"]
    return Participant.objects.select_related(*related)


LINKS = ParticipantLinks(_people, "baseline:enter", "baseline:resume")


@public
@never_cache
def enter(request: HttpRequest) -> HttpResponse:
    return LINKS.enter(request)


@public
@never_cache
def join(request: HttpRequest, entry_slug: str) -> HttpResponse:
    return recruitment.join(request, get_object_or_404(Baseline, entry_link__slug=entry_slug), LINKS)


def session_view(*phases: str) -> Callable[[View], View]:
    """`LINKS.view`, for a view that is called as `view(request, sitting, ...)`."""

    def decorate(view: View) -> View:
        @wraps(view)
        def seated(request: HttpRequest, participant: Participant, **kwargs: Any) -> Any:
            return view(request, Sitting(participant, LINKS.session_path(participant)), **kwargs)

        return LINKS.view(*phases)(seated)

    return decorate


@session_view()
def resume(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    match sitting.participant.phase:
        case "withdrawn":
            return screens.show(request, sitting, "withdrawn")
        case "done":
            return screens.done(request, sitting)
        case "consent":
            return redirect(sitting.url("consent"))
    return redirect(sitting.url(sitting.participant.position))


@session_view("consent")
def consent(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    return ask_consent(request, sitting.participant, sitting.base, then=sitting.url("practice"))


@session_view("practice", "answering")
def practice(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    if request.method != "POST":
        return screens.practice(request, sitting)
    answering.move_to(sitting.participant, sitting.participant.position or 1)
    return redirect(sitting.url(sitting.participant.position))


@session_view("answering")
def question(request: HttpRequest, sitting: Sitting, position: int) -> HttpResponse:
    if request.method != "POST":
        return screens.question(request, sitting, position)
    question_id = screens.question_id_at(sitting, position)
    form = AnswerForm(request.POST)
    if not form.is_valid():
        return HttpResponse(
            gettext("That could not be saved: %s.") % ", ".join(form.errors), status=400, content_type="text/plain"
        )
    then = min(form.cleaned_data["go"] or position, sitting.total + 1)
    try:
        saved = answering.save_response(participant=sitting.participant, position=position, edit=form.edit(), then=then)
    except Outdated as refusal:
        if not from_script(request):
            return screens.question(request, sitting, position, gettext("Your answer was not saved. %s") % refusal)
        return conflict_reply(refusal, **_stored(sitting.participant.response_to(question_id)))
    if from_script(request):
        return JsonResponse(_stored(saved) if from_outbox(request) else {"stamp": saved.stamp})
    # A plain link would drop ticks that only a form can send, so the question's links are buttons.
    page = request.POST.get("page")
    return redirect(sitting.url(page if page in ("information", "pause", "withdraw") else then))


def _stored(response: AbstractResponse) -> dict[str, Any]:
    """A response as its form would send it."""
    marked = ["on"] if response.marked else []
    fields = {"letters": list(response.letters), "marked": marked, "page_used": [response.page_used]}
    return {"version": response.version, "fields": fields}


@session_view("answering")
def review(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    if request.method != "POST":
        return screens.review(request, sitting)
    try:
        answering.finish(participant=sitting.participant)
    except Refused as refusal:
        return screens.review(request, sitting, str(refusal))
    return redirect(sitting.base)


@session_view("practice", "answering", "done")
def information(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    return screens.information(request, sitting)


@session_view("practice", "answering", "done")
def personal_link(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    return screens.show(request, sitting, "personal_link")


@session_view()
def pause(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    return offer_pause(request, sitting.participant, LINKS)


@session_view("consent", "practice", "answering", "done")
def withdraw(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    return offer_withdrawal(request, sitting.participant, sitting.base)
