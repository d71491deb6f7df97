"""The thread pool of one job."""

import math
import queue
import threading
import time
from collections.abc import Callable

LONGEST_HOLD = 60.0


class Pool:
    """A thread pool whose concurrency halves under a rate limit, and recovers as calls succeed."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.limit = float(size)
        self._waiting: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._gate = threading.Condition()
        self._threads = self._busy = 0
        self._held_until = self._throttled_at = 0.0
        self._bypassing = False

    def submit(self, work: Callable[[], None]) -> None:
        self._waiting.put(work)
        if self._threads < self.size:
            # Daemon threads, so that a slow call cannot hold up the exit.
            threading.Thread(target=self._work, name="civi-pool", daemon=True).start()
            self._threads += 1

    def throttle(self, retry_after: float | None) -> None:
        now = time.monotonic()
        with self._gate:
            self._held_until = max(self._held_until, now + min(retry_after or 0, LONGEST_HOLD))
            # Every call in flight meets the same rate limit, so halve once a second, not once a call.
            if now - self._throttled_at > 1:
                self.limit, self._throttled_at = max(1, self.limit / 2), now

    def recover(self) -> None:
        with self._gate:
            self.limit = min(self.size, self.limit + 1 / math.sqrt(self.limit) / 2)
            self._gate.notify()

    def bypass_limit(self, bypassing: bool) -> None:
        """Start queued work at once. For a stopped job, whose work does nothing but return."""
        if bypassing != self._bypassing:
            with self._gate:
                self._bypassing = bypassing
                self._gate.notify_all()

    def close(self) -> None:
        self.bypass_limit(True)
        for _ in range(self._threads):
            self._waiting.put(None)

    def _work(self) -> None:
        while work := self._waiting.get():
            with self._gate:
                while not self._bypassing and (self._busy >= int(min(self.limit, self.size)) or self._hold() > 0):
                    self._gate.wait(self._hold() or None)
                self._busy += 1
            try:
                work()
            finally:
                with self._gate:
                    self._busy -= 1
                    self._gate.notify()

    def _hold(self) -> float:
        return max(0, self._held_until - time.monotonic())
