"""One job's share of a drain: claiming its tasks and storing what became of them."""

import logging
import random
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F
from django.utils import timezone

from civi.errors import HaltingFault, ItemFault, Refused, ServiceFault, TransientFault
from civi.formatting import money
from civi.grouping import grouped
from civi.jobs import control, leases
from civi.jobs.attempt import Attempt, Errand, Meter, NotYet, Stopped
from civi.jobs.handlers import HANDLERS, Handler
from civi.jobs.pool import Pool
from civi.models import Job, Task
from civi.packing import pack, unpack
from civi.text import clean

log = logging.getLogger(__name__)

DATABASE_OUTAGE = (OperationalError, InterfaceError)
FIRST_BACKOFF = 1.0
LONGEST_BACKOFF = 60.0
LONGEST_RETRY_AFTER = 3600.0


@dataclass
class Flight:
    """A claimed task, on its way to a pool thread and back."""

    lane: "Lane"
    task: Task
    attempt: Attempt
    result: Any = None
    error: Exception | None = None
    stored_checkpoint: dict[str, Any] | None = None


class Lane:
    def __init__(
        self, job: Job, token: str, send: Callable[[Flight | Errand], None], give_way: Callable[[], None]
    ) -> None:
        self.job, self.token, self.send, self.give_way = job, token, send, give_way
        self.meter = Meter(job.budget, job.spent)
        self.pool = Pool(job.concurrency)
        self.flights: dict[int, Flight] = {}
        self._handlers: dict[str, Handler[Any]] = {}
        self._halted = False

    def refresh(self, job: Job | None) -> None:
        """Take in the job's row, or None if this drain should no longer work on it."""
        self.meter.stopped = job is None or self._halted
        self.pool.rush(self.meter.stopped)
        if job:
            self.job, self.pool.size = job, job.concurrency
            self.meter.max_cost, self.meter.stored = job.budget, job.spent

    @property
    def over(self) -> bool:
        """A stopped lane is closed once it is empty, so a resumed job starts with new clients and settings."""
        return self.meter.stopped and not self.flights

    def take_off(self) -> None:
        # Twice what can run, so that a thread that finishes never waits for the database.
        room = 2 * int(min(self.pool.limit, self.pool.size)) - len(self.flights)
        if room <= 0 or self.meter.stopped or self.meter.at_cap:
            return
        claimed = leases.claim(self.job, room, self.token, self.flights)
        for kind, tasks in grouped(claimed, lambda task: task.kind).items():
            for task, work in zip(tasks, self._prepare(kind, tasks), strict=False):
                progress = unpack(task.progress) if task.progress else {}
                attempt = Attempt(self.meter, self.send, progress, give_way=self.give_way)
                self.flights[task.pk] = Flight(self, task, attempt)
                self.pool.submit(partial(self._fly, self.flights[task.pk], work))

    def _fly(self, flight: Flight, work: Callable[[Attempt], Any]) -> None:
        """On a pool thread. What should stop or slow the other threads does so here, without waiting to be stored."""
        try:
            self.meter.check()
            flight.result = flight.attempt.run(work)
            self.pool.recover()
        except Exception as error:
            flight.error = error
            if isinstance(error, HaltingFault):
                self._halted = self.meter.stopped = True
            elif isinstance(error, TransientFault) and error.throttled:
                self.pool.ease(error.retry_after)
        self.send(flight)

    def _handler(self, kind: str) -> Handler[Any]:
        if kind not in self._handlers:
            self._handlers[kind] = HANDLERS[kind](self.job)
        return self._handlers[kind]

    def _prepare(self, kind: str, tasks: list[Task]) -> list[Callable[[Attempt], Any]]:
        try:
            return self._handler(kind).prepare(tasks)
        except DATABASE_OUTAGE:
            raise
        except Exception as error:
            leases.leased([task.pk for task in tasks], self.token).update(lease="", available_at=timezone.now())
            self._halt(str(_as_fault(error)))
            return []

    def land(self, flights: list[Flight]) -> None:
        """Store finished flights in one transaction. One result that cannot be stored costs the others nothing."""
        try:
            self._store(flights)
        except DATABASE_OUTAGE:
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
        self._store_spending()

    def _store_fault(self, flight: Flight, error: Exception) -> None:
        task, progress = flight.task, flight.attempt.progress
        change: dict[str, Any] = {"lease": "", "available_at": timezone.now(), "progress": pack(progress)}
        if isinstance(error, HaltingFault):
            self._halt(str(error))
        elif isinstance(error, NotYet):
            change["available_at"] += timedelta(seconds=error.seconds)
        elif not isinstance(error, Stopped):
            fault, handler = _as_fault(error), self._handler(task.kind)
            # An episode of five calls that each fail once is getting somewhere.
            advanced = flight.attempt.calls > 1 and progress and change["progress"] != bytes(task.progress or b"")
            attempts = 1 if advanced else task.attempts + 1
            change |= {"attempts": attempts, "error": clean(str(fault))[:1000]}
            if isinstance(fault, TransientFault) and attempts < handler.max_attempts:
                change["available_at"] += timedelta(seconds=backoff(attempts - 1, fault.retry_after))
            else:
                change["state"] = Task.State.FAILED
                log.info("Job %d gave up on a task: %s", self.job.pk, change["error"])
                handler.give_up(task, fault)
        Task.objects.filter(pk=task.pk).update(**change)

    def _halt(self, why: str) -> None:
        self._halted = self.meter.stopped = True
        if control.pause(job=self.job, by=None, why=clean(why)):
            log.info("Job %d paused: %s", self.job.pk, why)

    def _store_spending(self) -> None:
        cost, unpriced = self.meter.unstored, self.meter.unpriced_calls
        if cost or unpriced:
            Job.objects.filter(pk=self.job.pk).update(
                spent=F("spent") + cost, unpriced_calls=F("unpriced_calls") + unpriced
            )
            self.meter.mark_stored(cost, unpriced)

    def keep_alive(self) -> None:
        if not self.flights:
            return
        with transaction.atomic():
            leases.renew(self.flights, self.token)
            for handler in self._handlers.values():
                handler.keep_alive()
            for flight in self.flights.values():
                if (checkpoint := flight.attempt.checkpoint) is not flight.stored_checkpoint:
                    leases.leased([flight.task.pk], self.token).update(progress=pack(checkpoint))
                    flight.stored_checkpoint = checkpoint
        self._store_spending()

    def settle(self) -> None:
        """With nothing in flight: finish the job if its work is done, or pause it at its cap."""
        pending = self.job.tasks.filter(state=Task.State.PENDING)
        if pending.exists():
            if self.meter.at_cap:
                self._halt(_cap_reached(self.job))
            return
        with transaction.atomic():
            running = Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING)
            if running.select_for_update().first() and not pending.exists():
                HANDLERS[self.job.kind].follow_up(self.job)
                if not pending.exists():
                    running.update(state=Job.State.FINISHED, finished_at=timezone.now(), held_until=None)
                    self.meter.stopped = True
                    log.info("Job %d finished: %s", self.job.pk, self.job.label)

    def close(self) -> None:
        """Give back whatever is still in flight."""
        self.meter.stopped = True
        self.pool.close()
        self.keep_alive()
        leases.leased(self.flights, self.token).update(lease="", available_at=timezone.now())
        for handler in self._handlers.values():
            handler.close()


def _cap_reached(job: Job) -> str:
    earlier = f", counting {money(job.spent_before)} spent earlier on the same work" if job.spent_before else ""
    return f"The spending cap of {money(job.max_cost)} is reached{earlier}. Raise it to go on."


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
