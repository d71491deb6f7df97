"""Idempotency keys: a form that is sent again does nothing, and gets the reply that it got the first time.

`{% csrf_token %}` puts a random key in every form. The same key, address and contents are the same submission. Its
reply may hold a secret link or a session, so it is stored encrypted under the key, which only the browser has.
A reply that reports an error is not kept, so trying again works. A request without a key, or from a script that
shows the reply itself, is left alone.
"""

import base64
import hashlib
import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext, gettext_noop

from civi.access import FORM_KEY, from_script, offer_to_resend
from civi.models import SentForm
from civi.packing import pack, unpack

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

_LONGEST_WAIT = timedelta(seconds=60)
_REPLY_LIFETIME = timedelta(days=1)
_RECORD_LIFETIME = timedelta(days=30)
_REPEATED = gettext_noop("This form had already been sent, so nothing was done a second time.")
_ERROR_SUMMARY = re.compile(rb'class="notice error [^"]*error-summary')
_PLACE_FOR_MESSAGES = "<!-- messages -->"


@dataclass
class _Submission:
    digest: str
    secret: bytes
    is_first: bool = False
    cookies: str = ""
    """Those that the first reply set, one a line, when it is being replayed."""

    @classmethod
    def of(cls, request: HttpRequest) -> "_Submission":
        fields = [item for item in request.POST.lists() if item[0] != "csrfmiddlewaretoken"]
        contents = hashlib.sha256(json.dumps([request.get_full_path(), sorted(fields)]).encode())
        for _, files in request.FILES.lists():
            for file in files:
                contents.update(repr((file.name, file.size)).encode())
                for chunk in file.chunks():
                    contents.update(chunk)
                file.seek(0)
        keys = salted_hmac(__name__, contents.digest(), algorithm="sha512").digest()
        return cls(keys[:32].hex(), keys[32:])

    @property
    def cipher(self) -> "Fernet":
        from cryptography.fernet import Fernet

        return Fernet(base64.urlsafe_b64encode(self.secret))


class IdempotencyMiddleware:
    """The middleware that stores and replays replies to forms.

    It comes before the middleware that set cookies, so that the reply which it stores is whole.
    """

    def __init__(self, respond: Callable[[HttpRequest], HttpResponse]) -> None:
        self._respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self._respond(request)
        if submission := vars(request).get("_submission"):
            for cookie in submission.cookies.splitlines():
                response.cookies.load(cookie)
            if submission.is_first:
                _store(submission, request, response)
        return response

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        if request.method != "POST" or from_script(request) or not request.POST.get(FORM_KEY):
            return None
        submission = vars(request)["_submission"] = _Submission.of(request)
        while True:
            sent, submission.is_first = SentForm.objects.get_or_create(digest=submission.digest)
            if submission.is_first:
                return None
            if sent.reply:
                return _replay(submission, request, unpack(submission.cipher.decrypt(sent.reply)))
            if timezone.now() - sent.sent_at > _LONGEST_WAIT:
                return _without_reply(request)
            time.sleep(0.05)


def _browser(cookies: dict[str, str]) -> list[str]:
    return [cookies.get(name, "") for name in (settings.CSRF_COOKIE_NAME, settings.SESSION_COOKIE_NAME)]


def _store(submission: _Submission, request: HttpRequest, response: HttpResponse) -> None:
    record = SentForm.objects.filter(digest=submission.digest)
    queued = [(message.level, message.message) for message in vars(request)["_messages"]._queued_messages]
    if (
        response.status_code >= 400
        or response.streaming
        or _ERROR_SUMMARY.search(response.content)
        or any(level == messages.ERROR for level, _ in queued)
    ):
        record.delete()
        return
    cookies = {name: cookie for name, cookie in response.cookies.items() if name != "messages"}
    after = request.COOKIES | {name: cookie.value for name, cookie in cookies.items()}
    reply = {
        "status": response.status_code,
        "headers": {name: value for name, value in response.items() if name != "Content-Length"},
        "text": response.text,
        "cookies": "\n".join(cookie.OutputString() for cookie in cookies.values()),
        "messages": queued,
        "browsers": [_browser(request.COOKIES), _browser(after)],
    }
    record.update(reply=submission.cipher.encrypt(pack(reply)).decode())
    now = timezone.now()
    SentForm.objects.filter(sent_at__lt=now - _RECORD_LIFETIME).delete()
    SentForm.objects.filter(sent_at__lt=now - _REPLY_LIFETIME).exclude(reply="").update(reply="")


def _replay(submission: _Submission, request: HttpRequest, reply: dict[str, Any]) -> HttpResponse:
    """Give the first reply again, but only to the same browser, and not after it has signed out."""
    if _browser(request.COOKIES) not in reply["browsers"]:
        return _without_reply(request)
    submission.cookies = reply["cookies"]
    for level, message in [(messages.INFO, gettext(_REPEATED)), *reply["messages"]]:
        messages.add_message(request, level, message)
    if location := reply["headers"].get("Location"):
        return HttpResponseRedirect(location, status=reply["status"])
    notices = render_to_string("components/messages.html", {"messages": messages.get_messages(request)})
    text = reply["text"].replace(_PLACE_FOR_MESSAGES, notices, 1)
    return HttpResponse(text, status=reply["status"], headers=reply["headers"])


def _without_reply(request: HttpRequest) -> HttpResponse:
    return offer_to_resend(request, "civi/already_sent.html", status=409)
