"""The search back end of a run."""

import hashlib
import json
import threading
import time
from dataclasses import astuple
from functools import partial
from weakref import WeakValueDictionary

from django.db.models import QuerySet
from django.utils import timezone

from civi.addresses import checked_url
from civi.clients.configured import web_search
from civi.clients.fetch_faults import FetchFailed
from civi.clients.local_search import LocalSearch
from civi.clients.search import Hit, Results, Search
from civi.clients.web import Fetcher
from civi.errors import Cause, HaltingFault, ItemFault, Refused, ServiceFault
from civi.jobs.attempt import Stopped, on_database_thread, stop_if_asked
from civi.jobs.leases import LEASE
from civi.packing import pack, unpack
from civi.text import normalise_space
from curation.extraction import NotContent
from curation.fetching import fetch_page
from curation.models import Snapshot
from evaluation.models import RefusedQuery, Run, SearchCorpus, SharedSearch
from validation.models import Release

POLL_EVERY = 0.2


def check_search(search: str, release: Release) -> None:
    """Refuse now, with no call made, if the back end has no key or nothing to search."""
    if search != Run.Search.LOCAL:
        try:
            web_search(search).close()
        except HaltingFault as fault:
            raise Refused(str(fault)) from None
    elif not release.study.pages.exclude(snapshot=None).exists():
        raise Refused("The local search has nothing to search: no page has a snapshot. Fetch the pages first.")


def freeze_corpus(release: Release) -> SearchCorpus:
    """Every page's latest snapshot, candidates included, but for the release's own pages the gold snapshot."""
    if corpus := SearchCorpus.objects.filter(release=release).first():
        return corpus
    by_page = dict(release.study.pages.exclude(snapshot=None).values_list("pk", "snapshot"))
    by_page |= dict(release.questions.exclude(snapshot=None).order_by("snapshot").values_list("page", "snapshot"))
    return SearchCorpus.objects.get_or_create(release=release, defaults={"snapshot_ids": sorted(by_page.values())})[0]


def search_for(run: Run) -> Search:
    if run.search != Run.Search.LOCAL:
        return web_search(run.search)
    snapshots = Snapshot.objects.filter(pk__in=freeze_corpus(run.release).snapshot_ids)
    return LocalSearch([Hit(*row) for row in snapshots.values_list("page__url", "title", "text")])


def read_page(fetcher: Fetcher, url: str) -> Hit:
    """A page's text, for the fetch tool.

    A page that cannot be had is the model's to deal with, as it would be a visitor's.
    """
    try:
        fetched, extracted = fetch_page(fetcher, checked_url(url))
    except (FetchFailed, NotContent, Refused) as fault:
        if isinstance(fault, FetchFailed) and fault.reason == "stopped":
            raise Stopped from None
        raise ItemFault(str(fault)) from None
    return Hit(fetched.final_url, extracted.title, extracted.text)


class SearchWithoutRefused:
    """A search that remembers refusals.

    Never sends a query that the engine's content policy has refused: repeats can get the account suspended.
    """

    def __init__(self, search: Search) -> None:
        self._search = search
        self._refused: set[str] = set()
        self.refresh()

    def refresh(self) -> None:
        """Take in what other workers have been refused."""
        self._refused.update(RefusedQuery.objects.values_list("digest", flat=True))

    def search(self, query: str, *, count: int, characters: int, country: str = "", language: str = "") -> Results:
        digest = hashlib.sha256(normalise_space(query).casefold().encode()).hexdigest()
        if digest in self._refused:
            message = "Exa’s content policy has refused this query, so it is not sent again."
            raise ItemFault(message, cause=Cause.CONTENT_FILTER)
        try:
            return self._search.search(
                query, count=count, characters=characters, **_given(country=country, language=language)
            )
        except ItemFault as fault:
            if fault.cause == Cause.CONTENT_FILTER:
                self._refused.add(digest)
                on_database_thread(lambda: RefusedQuery.objects.get_or_create(digest=digest))
            raise


def rag_key(query: str, *, repeat: int, count: int, characters: int, **more: str) -> str:
    parts = [repeat, query, count, characters, *sorted(_given(**more).items())]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _given(**values: str) -> dict[str, str]:
    return {name: value for name, value in values.items() if value}


class SharedBetweenModels:
    """Makes each RAG search once, so that it is paid for once and every model reads the same results.

    Threads take turns by a lock, and workers by a claim on the search's row, which lapses if its worker dies.
    """

    def __init__(self, search: Search, run: Run) -> None:
        self._search, self._release_id, self._repeat = search, run.release_id, run.repeat
        # A new label asks for fresh answers, and so for fresh results.
        self._apart = {"label": run.label, "engine": "" if run.search == Run.Search.EXA else run.search}
        self._locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._guard = threading.Lock()
        self._claimed: set[str] = set()

    def search(self, query: str, *, count: int, characters: int, country: str = "", language: str = "") -> Results:
        locale = _given(country=country, language=language)
        key = rag_key(query, repeat=self._repeat, count=count, characters=characters, **self._apart, **locale)
        with self._guard:
            lock = self._locks.setdefault(key, threading.Lock())
        with lock:
            while True:
                shared, claimed = on_database_thread(partial(self._find_or_claim, key))
                if shared.hits is not None:
                    return _results(shared, 0.0)
                if claimed:
                    break
                stop_if_asked()
                time.sleep(POLL_EVERY)
            self._claimed.add(key)
            started = time.monotonic()
            try:
                found = self._search.search(query, count=count, characters=characters, **locale)
            except (ServiceFault, Stopped):
                on_database_thread(lambda: self._unmade(key).update(claimed_until=timezone.now()))
                raise
            finally:
                self._claimed.discard(key)
            spent = {"cost": found.cost, "seconds": time.monotonic() - started}
            return _results(on_database_thread(partial(self._store, key, found.hits, spent)), found.cost)

    def renew_claims(self) -> None:
        self._unmade(*self._claimed).update(claimed_until=timezone.now() + LEASE)

    def _unmade(self, *keys: str) -> QuerySet[SharedSearch]:
        return SharedSearch.objects.filter(release=self._release_id, key__in=keys, hits=None)

    def _find_or_claim(self, key: str) -> tuple[SharedSearch, bool]:
        now = timezone.now()
        claim = {"claimed_until": now + LEASE}
        shared, created = SharedSearch.objects.get_or_create(release_id=self._release_id, key=key, defaults=claim)
        if created or shared.hits is not None or shared.claimed_until > now:
            return shared, created
        return shared, bool(self._unmade(key).filter(claimed_until__lte=now).update(**claim))

    def _store(self, key: str, hits: list[Hit], spent: dict[str, float | None]) -> SharedSearch:
        """If a worker slept past its claim and the search was made twice, every model reads the first stored."""
        self._unmade(key).update(hits=pack([astuple(hit) for hit in hits]), spent=spent)
        return SharedSearch.objects.get(release=self._release_id, key=key)


def _results(shared: SharedSearch, charged: float | None) -> Results:
    return Results([Hit(*hit) for hit in unpack(shared.hits or b"")], charged, shared.spent)
