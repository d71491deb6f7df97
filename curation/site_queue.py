"""Sharing a pool of threads between sites, so that a slow one holds only a few of them."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from civi.clients.web import REQUESTS_PER_SITE
from civi.jobs.attempt import NotYet

THREADS_PER_SITE = REQUESTS_PER_SITE + 1
RETURN_GAP = 0.05
"""Seconds between the returns of a site's waiting pages, which bounds the work of asking again."""


def interleaved(pages: Iterable[tuple[int, str]]) -> list[int]:
    """The ids of (id, URL) pairs, taking one from each site in turn."""
    by_site = defaultdict(list)
    for pk, url in pages:
        by_site[_site(url)].append(pk)
    turns = sorted((turn, pk) for ids in by_site.values() for turn, pk in enumerate(ids))
    return [pk for _, pk in turns]


class SiteQueue:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._threads: Counter[str] = Counter()
        self._last_return: dict[str, float] = {}

    @contextmanager
    def place(self, url: str) -> Iterator[None]:
        """Hold one of the site's places in the queue. Raises `NotYet` if the site has its share of threads."""
        site, now = _site(url), time.monotonic()
        with self._lock:
            if self._threads[site] >= THREADS_PER_SITE:
                self._last_return[site] = max(self._last_return.get(site, now), now) + RETURN_GAP
                raise NotYet(self._last_return[site] - now)
            self._threads[site] += 1
        try:
            yield
        finally:
            with self._lock:
                self._threads[site] -= 1


def _site(url: str) -> str:
    return urlsplit(url).netloc.lower()
