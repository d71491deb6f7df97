"""The language of participants' screens. Every other screen is English, whatever the browser asks for."""

from collections.abc import Callable, Sequence

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import translation
from django.utils.translation.trans_real import parse_accept_lang_header

ENGLISH = "en"
LANGUAGES: dict[str, str] = dict(settings.LANGUAGES)
"""Each one's name for itself, by code."""
_PARTICIPANTS_PATH = "/take-part/"


def preferred_language(request: HttpRequest, offered: Sequence[str]) -> str:
    """Of those offered: the one in `?language=`, or else the browser's favourite, or else the first."""
    accepted = parse_accept_lang_header(request.headers.get("Accept-Language", ""))
    wanted = [request.GET.get("language", ""), *(tag.partition("-")[0] for tag, weight in accepted if weight)]
    return next((code for code in wanted if code in offered), offered[0])


def choose_language(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware. A view that knows the participant activates their own language, which ends with the request."""

    def middleware(request: HttpRequest) -> HttpResponse:
        is_participant = request.path.startswith(_PARTICIPANTS_PATH)
        with translation.override(preferred_language(request, list(LANGUAGES)) if is_participant else ENGLISH):
            return respond(request)

    return middleware


def is_translated() -> bool:
    """Whether the active language is another than English."""
    return translation.get_language() != ENGLISH
