"""A participant's session.

The secret is the fragment of the link, which browsers put in no request and no Referer header, so no server or proxy
can log it. The entry page posts it once, and it becomes a cookie for that participant's path alone. That also lets
several people use one browser.
"""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from civi.access import View, from_script, public
from civi.accounts import absolute_url, hash_token
from civi.errors import Refused
from civi.forms import refusals
from evaluation.baseline import answering
from evaluation.baseline.forms import AnswerForm, ConsentForm
from evaluation.baseline.models import Participant
from evaluation.baseline.views import screens
from evaluation.baseline.views.screens import Sitting

COOKIE = "participant"
COOKIE_SECONDS = 180 * 24 * 3600
NOT_A_LINK = "This link does not work. Check that you have all of it, or ask the person who sent it for a new one."
NO_SESSION = "Open your personal link again to carry on. If it no longer works, ask for a new one."


def secret_link(token: str, request: HttpRequest) -> str:
    return f"{absolute_url(reverse('baseline:enter'), request)}#{token}"


def admit(participant: Participant, token: str) -> HttpResponse:
    path = reverse("baseline:resume", args=[participant.pk])
    response = redirect(path)
    response.set_cookie(
        COOKIE, token, COOKIE_SECONDS, path=path, secure=settings.SESSION_COOKIE_SECURE, httponly=True, samesite="Lax"
    )
    return response


@public
@never_cache
def enter(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "baseline/session/enter.html")
    # Mail programs break long links over lines, and people copy the full stop after them.
    pasted = "".join(request.POST.get("link", "").replace("%23", "#").rpartition("#")[2].split())
    token = re.sub(r"[^\w-]", "", pasted, flags=re.ASCII)
    if participant := _participant_with(token):
        return admit(participant, token)
    return render(request, "baseline/session/enter.html", {"problem": NOT_A_LINK}, status=404)


def _participant_with(token: str, *, for_page: bool = False) -> Participant | None:
    """Most requests are saves, which need none of the rows that a page shows."""
    people = Participant.objects.select_related(*["baseline__release__study", "briefing"] if for_page else ["baseline"])
    return next(iter(people.filter(token_hash=hash_token(token))), None)


def _phase(participant: Participant) -> str:
    if participant.withdrawn_at:
        return "withdrawn"
    if participant.finished_at or not participant.baseline.is_open:
        return "done"
    if not participant.consented_at:
        return "consent"
    return "answering" if participant.position else "practice"


def session_view(*phases: str) -> Callable[[View], View]:
    """For the holder of the link, while their session is in one of `phases`, or in any if none is named.

    The view is called as `view(request, sitting, ...)`. Pages are never cached, so Back shows what is saved.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, participant_id: int, **kwargs: Any) -> Any:
            participant = _participant_with(request.COOKIES.get(COOKIE, ""), for_page=request.method == "GET")
            if participant is None or participant.pk != participant_id:
                if from_script(request):
                    return HttpResponse(NO_SESSION, status=403, content_type="text/plain")
                return render(request, "baseline/session/enter.html", {"problem": NO_SESSION}, status=403)
            sitting = Sitting(participant, reverse("baseline:resume", args=[participant_id]))
            try:
                if phases and _phase(participant) not in phases:
                    raise Refused(answering.ENDED)
                return view(request, sitting, **kwargs)
            except Refused as refusal:
                if from_script(request):
                    return HttpResponse(str(refusal), status=409, content_type="text/plain")
                return redirect(sitting.base)

        return public(never_cache(guarded))

    return decorate


@session_view()
def resume(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    match _phase(sitting.participant):
        case "withdrawn":
            return screens.show(request, sitting, "withdrawn")
        case "done":
            return screens.done(request, sitting)
        case "consent":
            return redirect(sitting.url("consent"))
    return redirect(sitting.url(sitting.participant.position))


@session_view("consent")
def consent(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    form = ConsentForm(request.POST or None)
    if form.is_valid():
        with refusals(form):
            answering.give_consent(participant=sitting.participant, version=form.cleaned_data["version"])
            return redirect(sitting.url("practice"))
    return screens.consent(request, sitting, form)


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
    screens.question_id_at(sitting, position)
    form = AnswerForm(request.POST)
    if not form.is_valid():
        return HttpResponse(
            f"That could not be saved: {', '.join(form.errors)}.", status=400, content_type="text/plain"
        )
    then = min(form.cleaned_data["go"] or position, sitting.total + 1)
    saved = answering.save_response(participant=sitting.participant, position=position, edit=form.edit(), then=then)
    if from_script(request):
        return JsonResponse({"stamp": saved.stamp})
    # A plain link would drop ticks that only a form can send, so the question's links are buttons.
    page = request.POST.get("page")
    return redirect(sitting.url(page if page in ("information", "pause", "withdraw") else then))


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


@session_view()
def pause(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    """Posting makes this browser forget the link, for a computer that others use."""
    if request.method != "POST":
        return screens.pause(request, sitting)
    response = redirect(f"{reverse('baseline:enter')}?forgotten=1")
    response.delete_cookie(COOKIE, path=sitting.base)
    return response


@session_view("consent", "practice", "answering", "done")
def withdraw(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    if request.method != "POST":
        return screens.withdrawal(request, sitting)
    answering.withdraw(participant=sitting.participant)
    return redirect(sitting.base)
