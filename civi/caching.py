"""A per-process LRU cache of computed values.

Nothing is ever invalidated, because other processes write too. Each value is kept with the version of the data that
it came from, and every request reads those versions from the database again.
"""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from operator import itemgetter
from typing import Any, TypeVar

from cachetools import LRUCache

Value = TypeVar("Value")

MAX_BYTES = 200_000_000
_BYTES_PER_SLOT = 10_000


class VersionedCache:
    """An LRU cache that holds one version of each slot's value, within a limit in bytes."""

    def __init__(self, max_bytes: int) -> None:
        self._items: LRUCache[Hashable, tuple[Hashable, Any, int]] = LRUCache(max_bytes, getsizeof=itemgetter(2))
        self._lock = threading.Lock()

    def get(self, slot: Hashable, version: Hashable, make: Callable[[], Value], size: Callable[[Value], int]) -> Value:
        with self._lock:
            if (item := self._items.get(slot)) and item[0] == version:
                return item[1]
        value = make()
        with self._lock, suppress(ValueError):  # Raised for a value larger than the whole cache.
            self._items[slot] = version, value, size(value) + _BYTES_PER_SLOT
        return value


cached = VersionedCache(MAX_BYTES).get
