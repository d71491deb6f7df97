"""Time limits that keep a large upload from holding up its own request, or other people's saves."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from django.db import connection

from civi.errors import Refused
from civi.models import Person

# How long a request waits for the work, before it leaves the page to ask again. A proxy would not wait for minutes.
PATIENCE_SECONDS = 3.0
LOCK_SECONDS = 15


class _OutOfTime(Exception):
    """The end of an upload's time with the write lock.

    Raised in place of a refusal, which would be noted as one row's and let the import go on.
    """


@contextmanager
def sparing_others() -> Iterator[None]:
    """Refuse an upload that holds SQLite's one write lock for too long, if anyone else could want it."""
    deadline = None

    def in_time(execute: Callable[..., Any], *statement: Any) -> Any:
        nonlocal deadline
        result = execute(*statement)
        deadline = deadline or time.monotonic() + LOCK_SECONDS
        if time.monotonic() > deadline:
            deadline = math.inf  # Rolling back takes statements too.
            raise _OutOfTime
        return result

    is_shared = connection.vendor == "sqlite" and Person.objects.count() > 1
    try:
        with connection.execute_wrapper(in_time) if is_shared else nullcontext():
            yield
    except _OutOfTime:
        raise Refused(
            f"Storing this much would keep everyone else from saving for more than {LOCK_SECONDS} seconds. "
            "Send it in parts, or use `civi import` on the server while nobody is working."
        ) from None
