"""Answering requests while the disk is full, or the database is locked or down."""

import sys
import threading
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext
from django.views import defaults

from civi.access import from_script
from civi.outages import DATABASE_BUSY, explain_outage

_SAVE_WAIT_SECONDS = 5
_saves = threading.Semaphore(6)


def server_error(request: HttpRequest) -> HttpResponse:
    reason = explain_outage(sys.exception())
    return _unavailable(request, reason) if reason else defaults.server_error(request)


def _unavailable(request: HttpRequest, reason: str) -> HttpResponse:
    """A 503 that needs no database, and keeps what the person typed."""
    reason = gettext(reason)
    if from_script(request):
        return HttpResponse(reason, status=503, content_type="text/plain; charset=utf-8")
    try:
        fields = [(name, value) for name, values in request.POST.lists() for value in values]
    except OSError:  # An upload that the disk had no room for.
        fields = []
    can_resend = fields and not request.FILES and not any("password" in name for name, _ in fields)
    context = {"reason": reason, "fields": fields if can_resend else []}
    return HttpResponse(render_to_string("503.html", context), status=503)


def limit_saves(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware: a bulkhead. Saves that wait for a lock never take all the threads, so pages still open."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.method != "POST":
            return respond(request)
        if not _saves.acquire(timeout=_SAVE_WAIT_SECONDS):
            return _unavailable(request, DATABASE_BUSY)
        try:
            return respond(request)
        finally:
            _saves.release()

    return middleware
