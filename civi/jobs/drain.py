"""The drain: the loop that runs jobs. Its thread does their database work in batches, and pools do the slow work."""

import logging
import queue
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.db import connection, transaction
from django.utils import timezone

from civi.grouping import grouped
from civi.jobs import control, leases
from civi.jobs.attempt import DatabaseCall, Stopped
from civi.jobs.priority import LONGEST_WAIT, wait_for_requests
from civi.jobs.runner import DATABASE_OUTAGE, ClaimedTask, JobRunner
from civi.models import Job
from civi.outages import explain_outage

log = logging.getLogger(__name__)

BATCH_SECONDS = 0.1
"""Results gather for this long, so that they cost few transactions and leave people the write lock."""
IDLE_WAIT = 0.05
REFRESH_EVERY = 0.2
RENEW_EVERY = 4.0
GRACE = 2.0
"""Seconds that calls in flight get to finish once the drain is told to stop."""


class Drain:
    """A loop over one foreground job, or over every background job, until none is left or `stop` is set.

    After `seconds` it claims nothing more, and ends once the tasks that it has claimed have ended.
    """

    def __init__(self, *, job: Job | None = None, stop: threading.Event | None = None, seconds: float | None = None):
        self.held = job
        # Someone is waiting for a held job, perhaps in the very request that it would give way to.
        self.give_way: Callable[[], None] = (lambda: None) if job else wait_for_requests
        self.stop = stop or threading.Event()
        self.ends_at = time.monotonic() + seconds if seconds else float("inf")
        self.token = secrets.token_hex(16)
        self.runners: dict[int, JobRunner] = {}
        self.inbox: queue.SimpleQueue[ClaimedTask | DatabaseCall] = queue.SimpleQueue()
        self.arrived: list[ClaimedTask] = []
        self._ended = False
        self._not_writing = threading.Event()
        self._not_writing.set()
        self._refreshed_at = self._renewed_at = 0.0

    def run(self, on_progress: Callable[[], None] = lambda: None) -> None:
        try:
            while not self.stop.is_set():
                try:
                    if not self._turn():
                        break
                    on_progress()
                except DATABASE_OUTAGE as error:
                    # Results wait in `arrived` until the database is back.
                    log.warning("Jobs are waiting for the database (%s). %s", error, explain_outage(error))
                    connection.close()
                    self.stop.wait(1)
        finally:
            self._shut_down()

    def _turn(self) -> bool:
        self.give_way()
        now = time.monotonic()
        if now - self._refreshed_at > REFRESH_EVERY or not self._in_flight():
            self._refresh()
        if now - self._renewed_at > RENEW_EVERY:
            self._renew()
        with self._writing():
            self._store_results()
        if now > self.ends_at and not self._in_flight():
            return False
        for runner in self.runners.values() if now <= self.ends_at else ():
            self.give_way()
            with self._writing():
                runner.dispatch()
            if not runner.claimed and not runner.meter.stopped:
                runner.finish_if_done()
        if self._in_flight():
            self._collect()
        elif not all(runner.can_close for runner in self.runners.values()):
            self.stop.wait(IDLE_WAIT)
        return bool(self.runners)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Hold back the pool threads. Sharing the interpreter with them doubles the time in SQLite's write lock."""
        if connection.vendor == "sqlite":
            self._not_writing.clear()
        try:
            yield
        finally:
            self._not_writing.set()

    def _hold_back(self) -> None:
        """Called by a pool thread before and after each call."""
        self.give_way()
        self._not_writing.wait(LONGEST_WAIT)

    def _in_flight(self) -> int:
        return sum(len(runner.claimed) for runner in self.runners.values())

    def _refresh(self) -> None:
        jobs = Job.objects.filter(pk=self.held.pk, state=Job.State.RUNNING) if self.held else leases.background_jobs()
        running = {job.pk: job for job in jobs}
        for pk, runner in list(self.runners.items()):
            runner.refresh(running.get(pk))
            if runner.can_close:
                self.runners.pop(pk).close()
        for pk, job in running.items():
            if pk not in self.runners:
                log.info("Working on job %d: %s", pk, job.label)
                self.runners[pk] = JobRunner(job, self.token, self._send, self._hold_back)
        self._refreshed_at = time.monotonic()

    def _renew(self) -> None:
        # Every lease first: a job's own row may be locked by a frozen worker.
        for runner in self.runners.values():
            runner.renew()
        for runner in self.runners.values():
            runner.store_spending()
        if self.held:
            Job.objects.filter(pk=self.held.pk).update(held_until=timezone.now() + leases.LEASE)
        self._renewed_at = time.monotonic()

    def _collect(self) -> None:
        """Gather a batch. It ends early once threads would run out of work."""
        ends_at, enough = time.monotonic() + BATCH_SECONDS, (self._in_flight() + 1) // 2
        with suppress(queue.Empty):
            while len(self.arrived) < enough and (left := ends_at - time.monotonic()) > 0:
                self._receive(self.inbox.get(timeout=left))
        for _ in range(self.inbox.qsize()):
            self._receive(self.inbox.get_nowait())

    def _send(self, message: ClaimedTask | DatabaseCall) -> None:
        self.inbox.put(message)
        if self._ended:
            self._refuse_calls()

    def _refuse_calls(self) -> None:
        """Work that outlasts the drain must not wait for ever for its thread."""
        with suppress(queue.Empty):
            while message := self.inbox.get_nowait():
                if isinstance(message, DatabaseCall):
                    message.reply.set_exception(Stopped())

    def _receive(self, message: ClaimedTask | DatabaseCall) -> None:
        if isinstance(message, ClaimedTask):
            self.arrived.append(message)
            return
        try:
            message.reply.set_result(message.action())
        except DATABASE_OUTAGE:
            self.inbox.put(message)
            raise
        except Exception as error:
            message.reply.set_exception(error)

    def _store_results(self) -> None:
        for runner, returned in grouped(self.arrived, lambda claimed: claimed.runner).items():
            runner.store_results(returned)
        self.arrived.clear()

    def _shut_down(self) -> None:
        for runner in self.runners.values():
            runner.refresh(None)
        give_up_at = time.monotonic() + GRACE
        try:
            while self._in_flight() and time.monotonic() < give_up_at:
                self._collect()
                self._store_results()
        finally:
            self._ended = True
            self._refuse_calls()
        for runner in self.runners.values():
            runner.close()
        if self.held:
            with transaction.atomic():
                # Paused first, or a worker would take over a job that was just told to stop.
                if self.stop.is_set():
                    control.pause(job=self.held, by=None, why="Stopped from the terminal.")
                Job.objects.filter(pk=self.held.pk).update(held_until=None)
