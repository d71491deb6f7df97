"""Running one job within a drain: claiming its tasks and storing their results."""

import logging
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import InterfaceError, InternalError, OperationalError, transaction
from django.db.models import F
from django.utils import timezone
from filelock import BaseFileLock

from civi.errors import HaltingFault, ItemFault, Refused, ServiceFault, TransientFault
from civi.formatting import money
from civi.jobs import _slots, control, leases
from civi.jobs.attempt import Attempt, DatabaseCall, Meter, NotYet, Stopped
from civi.jobs.handlers import HANDLERS, Handler
from civi.jobs.pool import Pool
from civi.models import Job, Task
from civi.outages import explain_outage
from civi.packing import pack, unpack
from civi.text import clean

log = logging.getLogger(__name__)

DATABASE_OUTAGE = (OperationalError, InterfaceError, InternalError)
"""The last is what PostgreSQL raises once it has ended a transaction that stood idle."""
FIRST_BACKOFF = 1.0
LONGEST_BACKOFF = 60.0
LONGEST_RETRY_AFTER = 3600.0


@dataclass
class ClaimedTask:
    """A leased task with its attempt, until its result or error is stored."""

    runner: "JobRunner"
    task: Task
    attempt: Attempt
    result: Any = None
    error: Exception | None = None
    stored_checkpoint: dict[str, Any] | None = None
    slot: BaseFileLock | None = None


class JobRunner:
    """One job's thread pool, handlers and claimed tasks. `send` passes a message to the database thread."""

    def __init__(
        self, job: Job, token: str, send: Callable[[ClaimedTask | DatabaseCall], None], give_way: Callable[[], None]
    ) -> None:
        self.job, self.token, self.send, self.give_way = job, token, send, give_way
        self.meter = Meter(job.budget, job.spent)
        self.pool = Pool(job.concurrency)
        self.claimed: dict[int, ClaimedTask] = {}
        self._handlers: dict[str, Handler[Any]] = {}
        self._halted = False

    def refresh(self, job: Job | None) -> None:
        """Take in the job's row, or stop its attempts if there is none."""
        self.meter.stopped = job is None or self._halted
        for claimed in self.claimed.values() if self.meter.stopped else ():
            claimed.attempt.stop()
        self.pool.bypass_limit(self.meter.stopped)
        if job:
            self.job, self.pool.size = job, job.concurrency
            self.meter.max_cost, self.meter.stored = job.budget, job.spent

    @property
    def can_close(self) -> bool:
        """Whether it is stopped and empty. A resumed job then starts with new clients and settings."""
        return self.meter.stopped and not self.claimed

    def dispatch(self) -> None:
        """Claim as many due tasks as there is room for, and hand them to the pool."""
        tried: list[str] = []
        while self._room() > 0 and (kind := leases.next_kind(self.job, tried)):
            tried.append(kind)
            with self._halting_on_error():
                self._start(self._handler(kind))

    def _room(self, *, prefetch: bool = True) -> int:
        """Short tasks are claimed twice as many as can run, so that a thread never waits for the database."""
        if self.meter.stopped or self.meter.at_cap:
            return 0
        prefetch = prefetch and not any(claimed.slot for claimed in self.claimed.values())
        return (2 if prefetch else 1) * int(min(self.pool.limit, self.pool.size)) - len(self.claimed)

    def _start(self, handler: Handler[Any]) -> None:
        count, slots, tasks = self._room(), [], []
        if limit := handler.machine_limit():
            slots = _slots.acquire(handler.kind, limit=limit, wanted=self._room(prefetch=False))
            count = len(slots)
        try:
            tasks = leases.claim(self.job, count, self.token, self.claimed, handler.kind) if count else []
            for task, work in zip(tasks, handler.prepare(tasks) if tasks else [], strict=False):
                progress, save = unpack(task.progress) if task.progress else {}, partial(self._save_progress, task)
                attempt = Attempt(self.meter, self.send, progress, give_way=self.give_way, save_progress=save)
                self.claimed[task.pk] = ClaimedTask(self, task, attempt, slot=slots.pop() if slots else None)
                self.pool.submit(partial(self._run, self.claimed[task.pk], work))
        except Exception:
            leases.release([task.pk for task in tasks if task.pk not in self.claimed], self.token)
            raise
        finally:
            for slot in slots:
                slot.release()

    def _run(self, claimed: ClaimedTask, work: Callable[[Attempt], Any]) -> None:
        """On a pool thread. What should stop or slow the other threads does so here, without waiting to be stored."""
        try:
            claimed.attempt.check()
            claimed.result = claimed.attempt.run(work)
            self.pool.recover()
        except Exception as error:
            claimed.error = error
            if isinstance(error, HaltingFault):
                self._halted = self.meter.stopped = True
            elif isinstance(error, TransientFault) and error.throttled:
                self.pool.throttle(error.retry_after)
        if claimed.slot:
            claimed.slot.release()
        self.send(claimed)

    def _handler(self, kind: str) -> Handler[Any]:
        if kind not in self._handlers:
            self._handlers[kind] = HANDLERS[kind](self.job)
        return self._handlers[kind]

    @contextmanager
    def _halting_on_error(self) -> Iterator[None]:
        """A handler's error pauses its own job, and leaves the drain's other jobs running."""
        try:
            yield
        except DATABASE_OUTAGE:
            raise
        except Exception as error:
            self._halt(_as_fault(error))

    def store_results(self, returned: list[ClaimedTask]) -> None:
        """Store them in one transaction. One result that cannot be stored costs the others nothing."""
        try:
            self._store(returned)
        except DATABASE_OUTAGE:
            raise
        except Exception as error:
            if len(returned) > 1:
                for claimed in returned:
                    self.store_results([claimed])
                return
            returned[0].error = _as_fault(error)
            self._store(returned)
        for claimed in returned:
            self.claimed.pop(claimed.task.pk, None)

    def _store(self, returned: list[ClaimedTask]) -> None:
        with transaction.atomic():
            mine = leases.leased([claimed.task.pk for claimed in returned], self.token)
            held = set(mine.select_for_update().values_list("pk", flat=True))
            finished = defaultdict(list)
            for claimed in returned:
                if claimed.task.pk not in held:
                    continue
                if claimed.error is None:
                    finished[claimed.task.kind].append((claimed.task, claimed.result))
                else:
                    self._store_fault(claimed, claimed.error)
            for kind, results in finished.items():
                self._handler(kind).save(results)
                done = Task.objects.filter(pk__in=[task.pk for task, _ in results])
                done.update(state=Task.State.DONE, lease="", progress=None, error="")
        self.store_spending()

    def _store_fault(self, claimed: ClaimedTask, error: Exception) -> None:
        task, progress = claimed.task, claimed.attempt.progress
        change: dict[str, Any] = {"lease": "", "available_at": timezone.now(), "progress": pack(progress)}
        if isinstance(error, HaltingFault):
            self._halt(error)
        elif isinstance(error, NotYet):
            change["available_at"] += timedelta(seconds=error.seconds)
        elif not isinstance(error, Stopped):
            fault, handler = _as_fault(error), self._handler(task.kind)
            # An episode of five calls that each fail once is getting somewhere.
            advanced = claimed.attempt.calls > 1 and progress and change["progress"] != bytes(task.progress or b"")
            attempts = 1 if advanced else task.attempts + 1
            change |= {"attempts": attempts, "error": clean(str(fault))[:1000]}
            if isinstance(fault, TransientFault) and attempts < handler.max_attempts:
                change["available_at"] += timedelta(seconds=backoff(attempts - 1, fault.retry_after))
            else:
                change["state"] = Task.State.FAILED
                log.info("Job %d gave up on a task: %s", self.job.pk, change["error"])
                handler.give_up(task, fault)
        Task.objects.filter(pk=task.pk).update(**change)

    def _halt(self, fault: ServiceFault) -> None:
        self._halted = self.meter.stopped = True
        if control.pause(job=self.job, by=None, why=clean(str(fault)), subject=fault.subject):
            log.info("Job %d paused: %s", self.job.pk, fault)

    def store_spending(self) -> None:
        cost, unpriced = self.meter.unstored, self.meter.unpriced_calls
        if cost or unpriced:
            Job.objects.filter(pk=self.job.pk).update(
                spent=F("spent") + cost, unpriced_calls=F("unpriced_calls") + unpriced
            )
            self.meter.mark_stored(cost, unpriced)

    def _save_progress(self, task: Task, progress: dict[str, Any]) -> bool:
        return bool(leases.leased([task.pk], self.token).update(progress=pack(progress)))

    def renew(self) -> None:
        """Renew the leases, store new checkpoints, and stop each attempt that should no longer run here."""
        if not self.claimed:
            return
        with transaction.atomic():
            leases.renew(self.claimed, self.token)
            # Another job may have adopted the task, and then been paused.
            wanted = leases.leased(self.claimed, self.token).filter(job__state=Job.State.RUNNING)
            for pk in self.claimed.keys() - wanted.values_list("pk", flat=True):
                self.claimed[pk].attempt.stop()
            for handler in self._handlers.values():
                handler.keep_alive()
            for claimed in self.claimed.values():
                if (checkpoint := claimed.attempt.checkpoint) and checkpoint is not claimed.stored_checkpoint:
                    self._save_progress(claimed.task, checkpoint)
                    claimed.stored_checkpoint = checkpoint

    def finish_if_done(self) -> None:
        """With no task claimed: finish the job if its work is done, or pause it at its cap."""
        pending = self.job.tasks.filter(state=Task.State.PENDING)
        if pending.exists():
            if self.meter.at_cap:
                self._halt(HaltingFault(_cap_reached(self.job)))
            return
        with self._halting_on_error(), transaction.atomic():
            running = Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING)
            if running.select_for_update().first() and not pending.exists():
                HANDLERS[self.job.kind].follow_up(self.job)
                if not pending.exists():
                    running.update(state=Job.State.FINISHED, finished_at=timezone.now(), held_until=None)
                    self.meter.stopped = True
                    log.info("Job %d finished: %s", self.job.pk, self.job.label)

    def close(self) -> None:
        """Stop, and release the tasks that are still claimed."""
        self.refresh(None)
        self.pool.close()
        self.renew()
        self.store_spending()
        leases.release(self.claimed, self.token)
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
    if reason := explain_outage(error):
        return TransientFault(reason)
    log.error("A task failed unexpectedly", exc_info=error)
    return ItemFault(f"An unexpected {type(error).__name__} occurred. The log has the details.")
