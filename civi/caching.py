"""A per-process LRU cache of computed values.

Nothing is ever invalidated, because other processes write too. Each value is kept with the version of the data that
it came from, and every request reads those versions from the database again.
"""

import threading
from collections.abc import Callable, Hashable, Mapping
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
        return self.get_many({slot: version}, lambda _: {slot: make()}, size)[slot]

    def get_many(
        self,
        versions: Mapping[Any, Hashable],
        make: Callable[[list[Any]], Mapping[Any, Value]],
        size: Callable[[Value], int],
    ) -> dict[Any, Value]:
        """The cached values, by slot. `make` is given all the slots that are missing or out of date, in one call."""
        with self._lock:
            items = {slot: self._items.get(slot) for slot in versions}
        found = {slot: item[1] for slot, item in items.items() if item and item[0] == versions[slot]}
        missing = [slot for slot in versions if slot not in found]
        for slot, value in make(missing).items() if missing else ():
            found[slot] = value
            with self._lock, suppress(ValueError):  # Raised for a value larger than the whole cache.
                self._items[slot] = versions[slot], value, size(value) + _BYTES_PER_SLOT
        return found


_CACHE = VersionedCache(MAX_BYTES)
cached, cached_many = _CACHE.get, _CACHE.get_many
