"""Working on a large upload without holding up its own request, or other people's saves."""

import logging
import math
import threading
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
    """Not a refusal, which would be noted as one row's and let the import go on."""


@contextmanager
def sparing_others() -> Iterator[None]:
    """SQLite has one write lock. An upload gives it up before the saves that wait for it would fail."""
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


def in_the_background(work: Callable[[], None]) -> None:
    if connection.in_atomic_block:  # Another thread would not see this transaction's rows.
        return work()

    def work_and_tidy_up() -> None:
        try:
            work()
        except Exception:
            logging.getLogger(__name__).exception("An upload could not be read or imported")
        finally:
            connection.close()

    thread = threading.Thread(target=work_and_tidy_up, daemon=True)
    thread.start()
    return thread.join(PATIENCE_SECONDS)
