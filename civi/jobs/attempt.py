"""What a task's work can see and do from a pool thread."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")

_current = threading.local()


class Stopped(Exception):
    """The job was paused, or reached its cap. The task goes back unharmed."""


class NotYet(Stopped):
    """The task's turn has not come. It gives up its thread, and goes back unharmed for this many seconds."""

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
class Errand:
    """Database work that a pool thread asks of the database thread."""

    action: Callable[[], Any]
    reply: Future[Any] = field(default_factory=Future)


@dataclass
class Attempt:
    meter: Meter
    send: Callable[[Errand], None]
    progress: dict[str, Any] = field(default_factory=dict)
    """JSON that survives a fault, a pause and a restart."""
    checkpoint: dict[str, Any] | None = None
    """`progress` as it stood before the call in flight, for the database thread to store in case of a crash."""
    calls: int = 0
    give_way: Callable[[], None] = lambda: None

    def before_call(self) -> None:
        """Call before anything that costs money or time."""
        self.give_way()
        if self.progress:
            self.checkpoint = _copy(self.progress)
        self.meter.check()
        self.calls += 1

    def spend(self, cost: float | None) -> None:
        with self.meter.lock:
            if cost is None:
                self.meter.unpriced_calls += 1
            else:
                self.meter.unstored += cost
        self.give_way()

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
        attempt.meter.check()


def on_database_thread(action: Callable[[], T]) -> T:
    """Run `action` where the database may be used. A connection for each pool thread would exhaust PostgreSQL."""
    attempt: Attempt | None = getattr(_current, "attempt", None)
    if attempt is None:
        return action()
    errand = Errand(action)
    attempt.send(errand)
    return errand.reply.result()
