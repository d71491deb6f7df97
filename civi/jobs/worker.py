"""The worker: threads inside `civi serve`, or a process of its own.

A Celery message only wakes the drain's thread, so no time limit of a broker applies to the work.
"""

import logging
import secrets
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connections

from civi import registry
from civi.jobs import leases
from civi.jobs.drain import GRACE, Drain
from civi.jobs.wakeup import DRAIN_TASK, celery_app, wake_workers
from civi.models import Job

log = logging.getLogger(__name__)

LOOK_EVERY = 2.0
TICK_EVERY = 60.0

_stopping = threading.Event()
_woken = threading.Event()
_running = threading.Event()


def _logging_errors(action: Callable[[], None]) -> None:
    try:
        action()
    except Exception:
        log.exception("Background work failed, and will be tried again")
    finally:
        connections.close_all()


def _look_for_work() -> None:
    was_woken = _woken.is_set()
    _woken.clear()
    if leases.background_jobs().exists():
        if not was_woken:  # The other workers may not know of it either.
            wake_workers()
        Drain(stop=_stopping).run()


def _drain() -> None:
    while not _stopping.is_set():
        _logging_errors(_look_for_work)
        _woken.wait(LOOK_EVERY)


def _tick() -> None:
    while not _stopping.is_set():
        for tick in registry.on_tick:
            _logging_errors(tick)
        _stopping.wait(TICK_EVERY)


def _wake() -> None:
    _woken.set()


def _consume() -> None:
    app = celery_app()
    app.task(name=DRAIN_TASK)(_wake)
    app.WorkController(
        hostname=f"civi-{secrets.token_hex(6)}@{socket.gethostname()}",  # RabbitMQ refuses a duplicate.
        pool_cls="solo",
        concurrency=1,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    ).start()


@contextmanager
def running_worker() -> Iterator[threading.Thread]:
    """Work in the background until the block ends, then release every lease within seconds."""
    _stopping.clear()
    _running.set()
    consumer, drain, timer = (threading.Thread(target=loop, daemon=True) for loop in (_consume, _drain, _tick))
    for thread in consumer, drain, timer:
        thread.start()
    try:
        yield consumer
    finally:
        _running.clear()
        _stopping.set()
        _woken.set()
        drain.join(GRACE + 3)


def drain_if_no_worker(job: Job) -> None:
    """Run `job` in a thread where no worker can exist: with no broker, under another server than `civi serve`."""
    if not settings.BROKER_URL and not _running.is_set() and leases.background_jobs().filter(pk=job.pk).exists():
        threading.Thread(target=_logging_errors, args=[Drain(job=job).run], daemon=True).start()


def behave_as_a_service() -> None:
    """Log what happens, as no progress bar shows it, and stop on SIGTERM as on Ctrl-C."""
    logging.getLogger("civi").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
