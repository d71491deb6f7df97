"""The interface between a task's work, on a pool thread, and the drain."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.db import transaction

T = TypeVar("T")

_current = threading.local()


class Stopped(Exception):
    """The work must stop, through no fault of its own. The task goes back to the queue with its progress."""


class NotYet(Stopped):
    """A request to run the task again in this many seconds, without holding a thread meanwhile."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


@dataclass
class Meter:
    """A job's spending and permission to go on, shared by its threads."""

    max_cost: float | None = None
    stored: float = 0
    unstored: float = 0
    unpriced_calls: int = 0
    stopped: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def at_cap(self) -> bool:
        return self.max_cost is not None and self.stored + self.unstored >= self.max_cost

    def mark_stored(self, cost: float, unpriced_calls: int) -> None:
        with self.lock:
            self.stored += cost
            self.unstored -= cost
            self.unpriced_calls -= unpriced_calls

    def check(self) -> None:
        if self.stopped or self.at_cap:
            raise Stopped


@dataclass
class DatabaseCall:
    """Database work that a pool thread asks of the database thread."""

    action: Callable[[], Any]
    reply: Future[Any] = field(default_factory=Future)


@dataclass
class Attempt:
    """One execution of a task. It may last hours: the drain renews its lease, and nothing limits its time.

    It is stopped when its job is paused or cancelled, its worker shuts down, or its lease passes to another worker.
    Long work calls `before_call` before each step, runs child processes inside `on_stop`, and stores with `commit`.
    """

    meter: Meter
    send: Callable[[DatabaseCall], None]
    progress: dict[str, Any] = field(default_factory=dict)
    """JSON that survives a fault, a pause and a restart."""
    checkpoint: dict[str, Any] | None = None
    """`progress` as it stood before the call in flight, for the database thread to store in case of a crash."""
    calls: int = 0
    give_way: Callable[[], None] = lambda: None
    save_progress: Callable[[dict[str, Any]], bool] = lambda progress: True
    """Stores the progress and locks the task's row, or returns False if the lease is lost."""
    stopped: threading.Event = field(default_factory=threading.Event)
    _stop_callbacks: list[Callable[[], object]] = field(default_factory=list)
    _stop_lock: threading.Lock = field(default_factory=threading.Lock)

    def check(self) -> None:
        """Raise `Stopped` if the attempt is stopped or the job is at its spending cap."""
        if self.stopped.is_set():
            raise Stopped
        self.meter.check()

    def before_call(self) -> None:
        """Raise if the attempt must stop. Call before anything that costs money or time."""
        self.give_way()
        if self.progress:
            self.checkpoint = _copy(self.progress)
        self.check()
        self.calls += 1

    def spend(self, cost: float | None) -> None:
        with self.meter.lock:
            if cost is None:
                self.meter.unpriced_calls += 1
            else:
                self.meter.unstored += cost
        self.give_way()

    def commit(self, action: Callable[[], T]) -> T:
        """Store a step: run `action` on the database thread, in one transaction with `progress`.

        If the lease is lost, it stores nothing and raises `Stopped`. A step that ends as its job is paused is stored.
        """
        progress = _copy(self.progress)

        @transaction.atomic
        def while_leased() -> T:
            if not self.save_progress(progress):
                raise Stopped
            result = action()
            self.checkpoint = None  # It is older than what has just been stored.
            return result

        return on_database_thread(while_leased)

    @contextmanager
    def on_stop(self, callback: Callable[[], object]) -> Iterator[None]:
        """Call `callback` if the attempt is stopped before the block ends: `with attempt.on_stop(process.kill)`.

        The block then raises `Stopped`, so a killed command never passes for a result. The callback runs on the
        database thread and must not block. Nothing calls it after `kill -9`: a child must also die with its parent.
        """
        with self._stop_lock:
            self._stop_callbacks.append(callback)
        try:
            if self.stopped.is_set():
                self.stop()
            yield
        finally:
            with self._stop_lock:
                if callback not in self._stop_callbacks:
                    raise Stopped
                self._stop_callbacks.remove(callback)

    def stop(self) -> None:
        with self._stop_lock:
            self.stopped.set()
            while self._stop_callbacks:
                try:
                    self._stop_callbacks.pop()()
                except Exception:
                    logging.getLogger(__name__).exception("A stop callback failed")

    def run(self, work: Callable[["Attempt"], T]) -> T:
        _current.attempt = self
        try:
            return work(self)
        finally:
            _current.attempt = None


def _copy(value: Any) -> Any:
    """`copy.deepcopy` for JSON, at a fraction of its cost."""
    if isinstance(value, dict):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list) else value


def stop_if_asked() -> None:
    if attempt := getattr(_current, "attempt", None):
        attempt.check()


def on_database_thread(action: Callable[[], T]) -> T:
    """Run `action` where the database may be used. A connection for each pool thread would exhaust PostgreSQL.

    It must be quick, as every job waits for it. It is run again after an outage, so several writes need a transaction.
    """
    attempt: Attempt | None = getattr(_current, "attempt", None)
    if attempt is None:
        return action()
    call = DatabaseCall(action)
    attempt.send(call)
    return call.reply.result()
