"""Parsing a file in a child process, since a small file can keep a parser busy for minutes or fill the memory."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Literal


class OverLimit(Exception):
    """The child ran out of time or memory."""

    def __init__(self, limit: Literal["time", "memory"]) -> None:
        super().__init__(limit)
        self.limit = limit


class ChildFailed(RuntimeError):
    """The child raised an error of its own. The message is the end of its traceback."""


def run_python(
    arguments: Sequence[object],
    content: bytes,
    *,
    timeout: float,
    on_stop: Callable[[Callable[[], object]], AbstractContextManager[object]] | None = None,
) -> bytes:
    """The output of a Python program that is given `content` as its input.

    The program sets its own limits on processor time and memory. `timeout` is in seconds on the clock.
    """
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")])),
        "OPENBLAS_NUM_THREADS": "1",  # openpyxl imports NumPy, which would reserve memory for a thread on every core.
    }
    command, pipe = [sys.executable, "-P", *map(str, arguments)], subprocess.PIPE
    # Where the caller stops it, Ctrl-C must not reach it first and pass for a fault of the file.
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, start_new_session=bool(on_stop)
    ) as child:
        try:
            with on_stop(child.kill) if on_stop else nullcontext():
                output, errors = child.communicate(content, timeout=timeout)
        except subprocess.TimeoutExpired:
            raise OverLimit("time") from None
        finally:
            child.kill()
    if child.returncode == 0:
        return output
    if -child.returncode == getattr(signal, "SIGXCPU", None):
        raise OverLimit("time")
    if child.returncode < 0 or b"MemoryError" in errors:
        raise OverLimit("memory")
    raise ChildFailed(errors.decode(errors="replace")[-500:].strip())
