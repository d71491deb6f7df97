"""What this process has already read or worked out.

Nothing is ever invalidated, because other processes write too. Each value is kept with the version of the facts that
it came from, and every request reads those versions from the database again.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

Value = TypeVar("Value")

MAX_BYTES = 200_000_000
_BYTES_PER_SLOT = 10_000


class _Kept(NamedTuple):
    version: Hashable
    value: Any
    size: int


class Memo:
    """One value a slot. The least recently used go first."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._kept: OrderedDict[Hashable, _Kept] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, slot: Hashable, version: Hashable, make: Callable[[], Value], size: Callable[[Value], int]) -> Value:
        with self._lock:
            if (kept := self._kept.get(slot)) and kept.version == version:
                self._kept.move_to_end(slot)
                return kept.value
        value = make()
        with self._lock:
            self._kept.pop(slot, None)
            self._kept[slot] = _Kept(version, value, size(value) + _BYTES_PER_SLOT)
            total = sum(kept.size for kept in self._kept.values())
            while total > self._max_bytes:
                total -= self._kept.popitem(last=False)[1].size
        return value


remembered = Memo(MAX_BYTES).get
