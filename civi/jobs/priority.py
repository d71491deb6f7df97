"""Priority for requests over jobs, which in `civi serve` share one interpreter and SQLite's one write lock."""

import threading
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

LONGEST_WAIT = 0.15
"""Seconds, so that a stream of requests slows a job and never stops it."""

_quiet = threading.Condition()
_requests = 0


def count_requests(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware that counts the requests under way."""

    def middleware(request: HttpRequest) -> HttpResponse:
        _count(1)
        try:
            return respond(request)
        finally:
            _count(-1)

    return middleware


def _count(change: int) -> None:
    global _requests
    with _quiet:
        _requests += change
        if _requests <= 0:
            _quiet.notify_all()


def sleep_uncounted(seconds: float) -> None:
    """Sleep in a request that waits for a job, so that the job does not wait for the request in turn."""
    _count(-1)
    try:
        time.sleep(seconds)
    finally:
        _count(1)


def wait_for_requests() -> None:
    """Wait for this process's requests to be answered. Never call it inside a transaction."""
    if _requests > 0:
        with _quiet:
            _quiet.wait_for(lambda: _requests <= 0, LONGEST_WAIT)
