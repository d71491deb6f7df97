"""The sandbox that this installation's settings choose."""

import threading
from functools import cache
from pathlib import Path

from django.conf import settings

from casework.sandbox import Backend, find_backend

_lock = threading.Lock()


def sandbox_backend() -> Backend:
    """Probes until one works, and then keeps it. Raises `Refused`, saying what to install."""
    with _lock:
        return _probed(settings.SANDBOX, settings.SANDBOX_IMAGE)


@cache
def _probed(name: str, image: str) -> Backend:
    return find_backend(name, image=image, hidden=[settings.DATA_DIR, Path.cwd()])
