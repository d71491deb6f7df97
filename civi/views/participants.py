"""Sign-in by secret link, for participants, who have no account.

The secret is the fragment of the link, which browsers put in no request and no Referer header, so no server or proxy
can log it. The entry page posts it once, and it becomes a cookie for that participant's path alone. That also lets
several people use one browser.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import translation
from django.utils.translation import gettext, gettext_noop
from django.views.decorators.cache import never_cache

from civi.access import View, from_script, public
from civi.accounts import absolute_url, hash_token
from civi.errors import Refused
from civi.models.participants import AbstractParticipant
from civi.participants import ENDED
from civi.translations import ENGLISH, is_translated, preferred_language

COOKIE = "participant"
COOKIE_SECONDS = 180 * 24 * 3600
NOT_A_LINK = gettext_noop(
    "This link does not work. Check that you have all of it, or ask the person who sent it for a new one."
)
NO_SESSION = gettext_noop("Open your personal link again to carry on. If it no longer works, ask for a new one.")


def _language_of(participant: AbstractParticipant, request: HttpRequest) -> str:
    if participant.consented_at:
        return participant.language or ENGLISH
    return preferred_language(request, participant.baseline.briefings.latest().languages)


@dataclass(frozen=True)
class ParticipantLinks:
    """The secret links of one benchmark's participants."""

    people: Callable[[HttpRequest], QuerySet[Any]]
    """All its participants, joined to the rows that this request will need."""
    enter_route: str
    session_route: str
    """Takes `participant_id`. Every page of a session is below it."""

    def url(self, token: str, request: HttpRequest) -> str:
        return f"{absolute_url(reverse(self.enter_route), request)}#{token}"

    def session_path(self, participant: AbstractParticipant) -> str:
        return reverse(self.session_route, args=[participant.pk])

    def enter(self, request: HttpRequest) -> HttpResponse:
        """The entry page, which takes a link however it was pasted."""
        if request.method != "POST":
            return self._entry_page(request)
        # Mail programs break long links over lines, and people copy the full stop after them.
        pasted = request.POST.get("link", "").replace("%23", "#").rpartition("#")[2]
        token = re.sub(r"[^\w-]", "", pasted, flags=re.ASCII)
        if participant := self._holder(request, token):
            return self.admit(participant, token)
        return self._entry_page(request, gettext(NOT_A_LINK), 404)

    def admit(self, participant: AbstractParticipant, token: str, page: str = "") -> HttpResponse:
        path, secure = self.session_path(participant), settings.SESSION_COOKIE_SECURE
        response = redirect(path + page)
        response.set_cookie(COOKIE, token, COOKIE_SECONDS, path=path, secure=secure, httponly=True, samesite="Lax")
        return response

    def forget(self, participant: AbstractParticipant) -> HttpResponse:
        """Sign this browser out. The link still works."""
        language = f"&language={translation.get_language()}" * is_translated()
        response = redirect(f"{reverse(self.enter_route)}?forgotten=1{language}")
        response.delete_cookie(COOKIE, path=self.session_path(participant))
        return response

    def view(self, *phases: str) -> Callable[[View], View]:
        """A view decorator for the holder of the link, while their session is in one of `phases`, or in any if none is
        named.

        The view is called as `view(request, participant, ...)`. Pages are never cached, so Back shows what is saved.
        """

        def decorate(view: View) -> View:
            @wraps(view)
            def guarded(request: HttpRequest, participant_id: int, **kwargs: Any) -> Any:
                participant = self._holder(request, request.COOKIES.get(COOKIE, ""))
                if participant is None or participant.pk != participant_id:
                    if from_script(request):
                        return HttpResponse(gettext(NO_SESSION), status=403, content_type="text/plain")
                    return self._entry_page(request, gettext(NO_SESSION), 403)
                translation.activate(_language_of(participant, request))
                if participant.admission_id:  # Nobody sent them their link, so their pages show it.
                    vars(request)["personal_link"] = self.url(request.COOKIES[COOKIE], request)
                try:
                    if phases and participant.phase not in phases:
                        raise Refused(gettext(ENDED))
                    return view(request, participant, **kwargs)
                except Refused as refusal:
                    if from_script(request):
                        return HttpResponse(str(refusal), status=409, content_type="text/plain")
                    return redirect(self.session_path(participant))

            return public(never_cache(guarded))

        return decorate

    def _holder(self, request: HttpRequest, token: str) -> AbstractParticipant | None:
        return next(iter(self.people(request).filter(token_hash=hash_token(token))), None)

    def _entry_page(self, request: HttpRequest, problem: str = "", status: int = 200) -> HttpResponse:
        context = {"problem": problem, "enter_url": reverse(self.enter_route)}
        return render(request, "participants/enter.html", context, status=status)
