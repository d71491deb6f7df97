"""One job's share of a drain: claiming its tasks and storing what became of them."""

import logging
import random
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import OperationalError, transaction
from django.db.models import F
from django.utils import timezone

from civi.errors import HaltingFault, ItemFault, PassingFault, Refused, ServiceFault
from civi.jobs import control, leases
from civi.jobs.attempt import Attempt, Errand, Meter, Stopped
from civi.jobs.handlers import HANDLERS, Handler
from civi.models import Job, Task
from civi.packing import pack, unpack
from civi.templatetags.figures import money
from civi.text import clean

log = logging.getLogger(__name__)

FIRST_BACKOFF = 1.0
LONGEST_BACKOFF = 60.0
LONGEST_RETRY_AFTER = 3600.0


@dataclass
class Flight:
    """A claimed task, on its way to a pool thread and back."""

    lane: "Lane"
    task: Task
    attempt: Attempt
    work: Callable[[Attempt], Any]
    result: Any = None
    error: Exception | None = None


class Lane:
    def __init__(self, job: Job, token: str, send: Callable[[Errand], None]) -> None:
        self.job, self.token, self.send = job, token, send
        self.meter = Meter(job.max_cost, job.spent)
        self.flights: dict[int, Flight] = {}
        self.limit = float(job.concurrency)
        self._eased_at = 0.0
        self._handlers: dict[str, Handler[Any]] = {}

    def refresh(self, job: Job | None) -> None:
        """Take in the job's row, or None if this drain should no longer work on it."""
        self.meter.stopped = job is None
        if job:
            self.job = job
            self.meter.max_cost, self.meter.stored = job.max_cost, job.spent

    def take_off(self) -> list[Flight]:
        room = int(min(self.limit, self.job.concurrency)) - len(self.flights)
        if room <= 0 or self.meter.stopped or self.meter.at_cap:
            return []
        by_kind = defaultdict(list)
        for task in leases.claim(self.job, room, self.token, self.flights):
            by_kind[task.kind].append(task)
        flights = []
        for kind, tasks in by_kind.items():
            for task, work in zip(tasks, self._prepare(kind, tasks), strict=False):
                attempt = Attempt(self.meter, self.send, unpack(task.progress) if task.progress else {})
                flights.append(Flight(self, task, attempt, work))
                self.flights[task.pk] = flights[-1]
        return flights

    def _handler(self, kind: str) -> Handler[Any]:
        if kind not in self._handlers:
            self._handlers[kind] = HANDLERS[kind](self.job)
        return self._handlers[kind]

    def _prepare(self, kind: str, tasks: list[Task]) -> list[Callable[[Attempt], Any]]:
        try:
            return self._handler(kind).prepare(tasks)
        except OperationalError:
            raise
        except Exception as error:
            leases.leased([task.pk for task in tasks], self.token).update(lease="", available_at=timezone.now())
            self._halt(str(_as_fault(error)))
            return []

    def land(self, flights: list[Flight]) -> None:
        """Store finished flights in one transaction. One result that cannot be stored costs the others nothing."""
        try:
            self._store(flights)
        except OperationalError:
            raise
        except Exception as error:
            if len(flights) > 1:
                for flight in flights:
                    self.land([flight])
                return
            flights[0].error = _as_fault(error)
            self._store(flights)
        for flight in flights:
            self.flights.pop(flight.task.pk, None)

    def _store(self, flights: list[Flight]) -> None:
        with transaction.atomic():
            mine = leases.leased([flight.task.pk for flight in flights], self.token)
            held = set(mine.select_for_update().values_list("pk", flat=True))
            finished = defaultdict(list)
            for flight in flights:
                if flight.task.pk not in held:
                    continue
                if flight.error is None:
                    finished[flight.task.kind].append((flight.task, flight.result))
                else:
                    self._store_fault(flight, flight.error)
            for kind, results in finished.items():
                self._handler(kind).save(results)
                done = Task.objects.filter(pk__in=[task.pk for task, _ in results])
                done.update(state=Task.State.DONE, lease="", progress=None, error="")
                self.limit = min(self.job.concurrency, self.limit + len(results) / self.limit)
        self.store_spending()

    def _store_fault(self, flight: Flight, error: Exception) -> None:
        task, progress = flight.task, flight.attempt.progress
        change: dict[str, Any] = {"lease": "", "available_at": timezone.now(), "progress": pack(progress)}
        if isinstance(error, HaltingFault):
            self._halt(str(error))
        elif not isinstance(error, Stopped):
            fault, handler = _as_fault(error), self._handler(task.kind)
            change |= {"attempts": task.attempts + 1, "error": clean(str(fault))[:1000]}
            if isinstance(fault, PassingFault) and fault.throttled:
                self._ease()
            if isinstance(fault, PassingFault) and task.attempts + 1 < handler.max_attempts:
                change["available_at"] += timedelta(seconds=backoff(task.attempts, fault.retry_after))
            else:
                change["state"] = Task.State.FAILED
                handler.give_up(task, fault)
        Task.objects.filter(pk=task.pk).update(**change)

    def _ease(self) -> None:
        # Every call in flight meets the same rate limit, so halve once a second, not once a call.
        if time.monotonic() - self._eased_at > 1:
            self.limit, self._eased_at = max(1, self.limit / 2), time.monotonic()

    def _halt(self, why: str) -> None:
        self.meter.stopped = True
        control.pause(job=self.job, by=None, why=clean(why))

    def store_spending(self) -> None:
        cost, unpriced = self.meter.unstored, self.meter.unpriced_calls
        if cost or unpriced:
            Job.objects.filter(pk=self.job.pk).update(
                spent=F("spent") + cost, unpriced_calls=F("unpriced_calls") + unpriced
            )
            with self.meter.lock:
                self.meter.stored += cost
                self.meter.unstored -= cost
                self.meter.unpriced_calls -= unpriced

    def keep_alive(self) -> None:
        with transaction.atomic():
            leases.renew(self.flights, self.token)
            for flight in self.flights.values():
                if (checkpoint := flight.attempt.checkpoint) not in (None, flight.task.progress):
                    leases.leased([flight.task.pk], self.token).update(progress=checkpoint)
                    flight.task.progress = checkpoint
        self.store_spending()

    def settle(self) -> None:
        """With nothing in flight: finish the job if its work is done, or pause it at its cap."""
        pending = self.job.tasks.filter(state=Task.State.PENDING)
        if pending.exists():
            if self.meter.at_cap:
                self._halt(f"The spending cap of {money(self.meter.max_cost)} is reached. Raise it to go on.")
            return
        with transaction.atomic():
            running = Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING)
            if running.select_for_update().first() and not pending.exists():
                HANDLERS[self.job.kind].follow_up(self.job)
                if not pending.exists():
                    running.update(state=Job.State.FINISHED, finished_at=timezone.now(), held_until=None)

    def close(self) -> None:
        """Give back whatever is still in flight."""
        self.meter.stopped = True
        self.keep_alive()
        leases.leased(self.flights, self.token).update(lease="", available_at=timezone.now())
        for handler in self._handlers.values():
            handler.close()


def backoff(attempts: int, retry_after: float | None) -> float:
    doubling = min(FIRST_BACKOFF * 2**attempts, LONGEST_BACKOFF) * random.uniform(0.75, 1)
    return max(doubling, min(retry_after or 0, LONGEST_RETRY_AFTER))


def _as_fault(error: Exception) -> ServiceFault:
    if isinstance(error, ServiceFault):
        return error
    if isinstance(error, Refused):
        return ItemFault(str(error))
    log.error("A task failed unexpectedly", exc_info=error)
    return ItemFault(f"An unexpected {type(error).__name__} occurred. The log has the details.")
