"""The Celery worker: a thread inside `civi serve`, or a process of its own."""

import logging
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connections

from civi import registry
from civi.jobs import leases
from civi.jobs.drain import GRACE, Drain
from civi.jobs.wakeup import DRAIN_TASK, REDELIVER_AFTER, celery_app, wake_workers

log = logging.getLogger(__name__)

LOOK_EVERY = 2.0
PATIENCE = 3
"""How many messages a worker sends itself before it stops waiting for the broker."""
TICK_EVERY = 60.0
DRAIN_SECONDS = REDELIVER_AFTER / 2

_stopping = threading.Event()
_draining = threading.Lock()


def _drain() -> None:
    with _draining:
        try:
            Drain(stop=_stopping, seconds=DRAIN_SECONDS).run()
        finally:
            connections.close_all()


def _look_for_work() -> None:
    ticked_at, unanswered = 0.0, 0
    while not _stopping.is_set():
        try:
            if time.monotonic() - ticked_at > TICK_EVERY:
                ticked_at = time.monotonic()
                for tick in registry.on_tick:
                    tick()
            unanswered = unanswered + 1 if not _draining.locked() and leases.background_jobs().exists() else 0
            if unanswered > PATIENCE:
                log.warning("No message came from the broker, so the work goes on without it.")
                threading.Thread(target=_drain, name="civi-drain", daemon=True).start()
            elif unanswered:
                wake_workers()
        except Exception:
            log.exception("Looking for work failed")
        finally:
            connections.close_all()
        _stopping.wait(LOOK_EVERY)


def _consume() -> None:
    app = celery_app()
    app.task(name=DRAIN_TASK)(_drain)
    app.WorkController(
        pool_cls="solo", concurrency=1, without_heartbeat=True, without_mingle=True, without_gossip=True
    ).start()


@contextmanager
def running_worker() -> Iterator[threading.Thread]:
    """Work in the background until the block ends, then give back every lease within seconds."""
    _stopping.clear()
    consumer = threading.Thread(target=_consume, name="civi-worker", daemon=True)
    consumer.start()
    threading.Thread(target=_look_for_work, name="civi-timer", daemon=True).start()
    try:
        yield consumer
    finally:
        _stopping.set()
        if _draining.acquire(timeout=GRACE + 3):
            _draining.release()


def behave_as_a_service() -> None:
    """Log what happens, as no progress bar shows it, and stop on SIGTERM as on Ctrl-C."""
    logging.getLogger("civi").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
