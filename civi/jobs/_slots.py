"""A counting semaphore over all the processes of one machine, made of file locks, which end with their process."""

import socket
from contextlib import suppress

from django.conf import settings
from filelock import BaseFileLock, FileLock, Timeout


def acquire(name: str, *, limit: int, wanted: int) -> list[BaseFileLock]:
    """Up to `wanted` of the `limit` slots, without waiting. Any thread may release them."""
    # Several machines may mount one data folder.
    folder = settings.DATA_DIR / "slots" / socket.gethostname()
    folder.mkdir(parents=True, exist_ok=True)
    held: list[BaseFileLock] = []
    for number in range(limit):
        if len(held) < wanted:
            slot = FileLock(folder / f"{name}-{number}.lock", thread_local=False)
            with suppress(Timeout):
                slot.acquire(blocking=False)
                held.append(slot)
    return held
