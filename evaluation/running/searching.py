"""The search back end of a run."""

import hashlib
import json
import threading
from dataclasses import astuple
from functools import partial
from weakref import WeakValueDictionary

from civi.clients.configured import exa_search
from civi.clients.local_search import LocalSearch
from civi.clients.search import Hit, Results, Search
from civi.errors import Refused
from civi.jobs.attempt import on_database_thread
from civi.packing import pack, unpack
from curation.models import Snapshot
from evaluation.models import Run, SearchCorpus, SharedSearch
from validation.models import Release


def freeze_corpus(release: Release) -> SearchCorpus:
    """Every page's latest snapshot, candidates included, but for the release's own pages the gold snapshot."""
    if corpus := SearchCorpus.objects.filter(release=release).first():
        return corpus
    by_page = dict(release.study.pages.exclude(snapshot=None).values_list("pk", "snapshot"))
    by_page |= dict(release.questions.exclude(snapshot=None).order_by("snapshot").values_list("page", "snapshot"))
    if not by_page:
        raise Refused("The local search has nothing to search: no page has a snapshot. Fetch the pages first.")
    return SearchCorpus.objects.create(release=release, snapshot_ids=sorted(by_page.values()))


def search_for(run: Run) -> Search:
    if run.search != Run.Search.LOCAL:
        return exa_search()
    snapshots = Snapshot.objects.filter(pk__in=freeze_corpus(run.release).snapshot_ids)
    return LocalSearch([Hit(*row) for row in snapshots.values_list("page__url", "title", "text")])


class SharedBetweenModels:
    """Makes each RAG search once, so that it is paid for once and every model reads the same results."""

    _locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
    _guard = threading.Lock()

    def __init__(self, search: Search, run: Run) -> None:
        self._search, self._run = search, run

    def search(self, query: str, *, count: int, characters: int) -> Results:
        asked = [self._run.search, self._run.repeat, query, count, characters]
        key = hashlib.sha256(json.dumps(asked).encode()).hexdigest()
        with self._guard:
            lock = self._locks.setdefault(key, threading.Lock())
        with lock:
            cost: float | None = 0.0
            if (packed := on_database_thread(partial(self._stored, key))) is None:
                found = self._search.search(query, count=count, characters=characters)
                packed, cost = on_database_thread(partial(self._store, key, found.hits)), found.cost
        return Results([Hit(*hit) for hit in unpack(packed)], cost)

    def _stored(self, key: str) -> bytes | memoryview | None:
        shared = SharedSearch.objects.filter(release=self._run.release_id, key=key)
        return shared.values_list("hits", flat=True).first()

    def _store(self, key: str, hits: list[Hit]) -> bytes | memoryview:
        defaults = {"hits": pack([astuple(hit) for hit in hits])}
        return SharedSearch.objects.get_or_create(release_id=self._run.release_id, key=key, defaults=defaults)[0].hits
