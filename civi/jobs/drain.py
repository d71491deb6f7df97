"""The drain: one thread does all database work in batches, while a pool of threads does nothing but HTTP."""

import logging
import queue
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from django.db import connection, transaction
from django.utils import timezone

from civi.grouping import grouped
from civi.jobs import control, leases
from civi.jobs.attempt import Errand
from civi.jobs.courtesy import give_way
from civi.jobs.lane import DATABASE_OUTAGE, Flight, Lane
from civi.models import Job

log = logging.getLogger(__name__)

BATCH_SECONDS = 0.1
"""Results gather for this long, so that they cost few transactions and leave people the write lock."""
IDLE_WAIT = 0.05
REFRESH_EVERY = 0.2
RENEW_EVERY = 4.0
GRACE = 2.0
"""Seconds that calls in flight get to finish once the drain is told to stop."""


class Drain:
    """Works on one held job, or on every background job, until none is left, `stop` is set or its time is up."""

    def __init__(self, *, job: Job | None = None, stop: threading.Event | None = None, seconds: float | None = None):
        self.held = job
        # Someone is waiting for a held job, perhaps in the very request that it would give way to.
        self.give_way: Callable[[], None] = (lambda: None) if job else give_way
        self.stop = stop or threading.Event()
        self.ends_at = time.monotonic() + seconds if seconds else float("inf")
        self.token = secrets.token_hex(16)
        self.lanes: dict[int, Lane] = {}
        self.inbox: queue.SimpleQueue[Flight | Errand] = queue.SimpleQueue()
        self.arrived: list[Flight] = []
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
                    log.warning("The database is unavailable (%s). Trying again.", error)
                    connection.close()
                    self.stop.wait(1)
        finally:
            self._wind_down()

    def _turn(self) -> bool:
        self.give_way()
        now = time.monotonic()
        self._land()
        if now - self._renewed_at > RENEW_EVERY:
            self._renew()
        if now - self._refreshed_at > REFRESH_EVERY or not self._in_flight():
            self._refresh(winding_down=now > self.ends_at)
        for lane in self.lanes.values():
            self.give_way()
            lane.take_off()
            if not lane.flights and not lane.meter.stopped:
                lane.settle()
        if self._in_flight():
            self._collect()
        elif not all(lane.over for lane in self.lanes.values()):
            self.stop.wait(IDLE_WAIT)
        return bool(self.lanes)

    def _in_flight(self) -> int:
        return sum(len(lane.flights) for lane in self.lanes.values())

    def _refresh(self, *, winding_down: bool) -> None:
        jobs = Job.objects.filter(pk=self.held.pk, state=Job.State.RUNNING) if self.held else leases.background_jobs()
        running = {} if winding_down else {job.pk: job for job in jobs}
        for pk, lane in list(self.lanes.items()):
            lane.refresh(running.get(pk))
            if lane.over:
                self.lanes.pop(pk).close()
        for pk, job in running.items():
            if pk not in self.lanes:
                log.info("Working on job %d: %s", pk, job.label)
                self.lanes[pk] = Lane(job, self.token, self.inbox.put, self.give_way)
        self._refreshed_at = time.monotonic()

    def _renew(self) -> None:
        for lane in self.lanes.values():
            lane.keep_alive()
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

    def _receive(self, message: Flight | Errand) -> None:
        if isinstance(message, Flight):
            self.arrived.append(message)
            return
        try:
            message.reply.set_result(message.action())
        except Exception as error:
            message.reply.set_exception(error)

    def _land(self) -> None:
        for lane, flights in grouped(self.arrived, lambda flight: flight.lane).items():
            lane.land(flights)
        self.arrived.clear()

    def _wind_down(self) -> None:
        for lane in self.lanes.values():
            lane.refresh(None)
        give_up_at = time.monotonic() + GRACE
        while self._in_flight() and time.monotonic() < give_up_at:
            self._collect()
            self._land()
        for lane in self.lanes.values():
            lane.close()
        if self.held:
            with transaction.atomic():
                # Paused first, or a worker would take over a job that was just told to stop.
                if self.stop.is_set():
                    control.pause(job=self.held, by=None, why="Stopped from the terminal.")
                Job.objects.filter(pk=self.held.pk).update(held_until=None)
