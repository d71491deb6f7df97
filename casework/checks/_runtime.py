"""What one grading may use: its time, a sandbox, and a way to be stopped."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field

from casework.sandbox import Backend, find_backend

GRADING_SECONDS = 300


class CheckerBroke(Exception):
    """A checker or its sandbox gave no verdict, so the submission is unscored."""


@dataclass
class Runtime:
    """The time limit and the sandbox that grading may use.

    `assess` starts a copy of it, so one serves any number of submissions.
    """

    seconds: float = GRADING_SECONDS
    backend: Callable[[], Backend] = lambda: find_backend("")
    """Called only for a script. It may raise `Refused`."""
    on_stop: Callable[[Callable[[], object]], AbstractContextManager[object]] = lambda callback: nullcontext()
    """Wraps each child process, and is given the function that ends it."""
    _started_at: float = field(default_factory=time.monotonic, init=False)

    def seconds_left(self) -> float:
        """The grading time that remains.

        Raises CheckerBroke once there are none. A checker that may take long calls it as it goes.
        """
        if (left := self._started_at + self.seconds - time.monotonic()) <= 0:
            raise self.out_of_time()
        return left

    def out_of_time(self) -> CheckerBroke:
        return CheckerBroke(f"Grading took longer than its limit of {self.seconds:g} s.")

    @contextmanager
    def uncounted(self) -> Iterator[None]:
        """Stop the grading clock for work with a limit of its own whose length the agent decides, and which must not
        make it unscored.
        """
        before = time.monotonic()
        try:
            yield
        finally:
            self._started_at += time.monotonic() - before
