"""The job that fetches pages and stores their snapshots."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from django.db.models import QuerySet

from civi.addresses import hash_route, with_hash_route
from civi.clients.configured import page_fetcher
from civi.clients.fetch_faults import FetchFailed
from civi.clients.web import Fetched, Fetcher
from civi.errors import ItemFault, ServiceFault, TransientFault
from civi.jobs.attempt import Attempt
from civi.jobs.control import drop_tasks, start_job
from civi.jobs.handlers import Handler
from civi.models import Job, Member, Role, Study, Task
from curation._redirects import refuse_catch_all_redirect
from curation.changes import changed_by
from curation.extraction import Extracted, NotContent, extract
from curation.extraction.result import MetaRefresh
from curation.models import Page, Snapshot
from curation.models.pages import NEEDS_FETCHING
from curation.site_policies import SitePolicies
from curation.site_queue import SiteQueue, interleaved
from curation.snapshots import record_problem, store_snapshot

CONCURRENCY = 48
_MAX_REFRESHES = 3

# Extraction is all computing: more threads at it would finish no sooner, and would starve the web app beside them.
_extracting = threading.Semaphore(2)


class Unreadable(ItemFault):
    """The site answered, so its restrictions on AI use are known though the page's text is not."""

    def __init__(self, message: str, restrictions: dict[str, Any]) -> None:
        super().__init__(message)
        self.restrictions = restrictions


def start_fetching(*, study: Study, page_ids: Iterable[int], by: Member | None, foreground: bool = False) -> Job:
    """A fetch that is under way takes the pages on."""
    pages = study.pages.only("url", "study").in_bulk(page_ids)
    work = [(0, pk) for pk in interleaved((pk, page.url) for pk, page in pages.items())]
    # Not one that has finished with failures: they are not this request's, and would be counted against it.
    fetches = study.jobs.filter(kind=FetchPages.kind)
    under_way = fetches.under_way().last()
    return start_job(
        study=study,
        kind=FetchPages.kind,
        label="Fetch pages",
        work=work,
        by=by,
        options=under_way.options if under_way else {"number": fetches.count() + 1},
        concurrency=CONCURRENCY,
        foreground=foreground,
    )


def stop_fetching(page: Page) -> None:
    drop_tasks(study=page.study, tasks=Task.objects.filter(kind=FetchPages.kind, item=page.pk))


class FetchPages(Handler[tuple[Fetched, Extracted]]):
    kind = "fetch"
    role = Role.CURATOR
    max_attempts = 3
    panel = "curation/_changed_pages.html"

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.fetcher = page_fetcher()
        self.policies = SitePolicies(self.fetcher)
        self.queue = SiteQueue()

    def prepare(self, tasks: list[Task]) -> list[Callable[[Attempt], tuple[Fetched, Extracted]]]:
        urls = dict(Page.objects.filter(pk__in=[task.item for task in tasks]).values_list("pk", "url"))
        return [partial(self._fetch, urls.get(task.item, "")) for task in tasks]

    def _fetch(self, url: str, attempt: Attempt) -> tuple[Fetched, Extracted]:
        attempt.before_call()
        with self.queue.place(url):
            try:
                fetched, extracted = fetch_page(self.fetcher, url)
            except NotContent as failure:
                raise Unreadable(str(failure), self.policies.evidence(url)) from failure
            except FetchFailed as failure:
                if failure.passing:
                    raise TransientFault(str(failure), retry_after=failure.retry_after) from failure
                turned_away = failure.reason in ("robots", "blocked")
                raise Unreadable(str(failure), self.policies.evidence(url) if turned_away else {}) from failure
            extracted.signals.update(self.policies.evidence(fetched.final_url))
        return fetched, extracted

    def save(self, finished: list[tuple[Task, tuple[Fetched, Extracted]]]) -> None:
        pages = Page.objects.in_bulk([task.item for task, _ in finished])
        for task, (fetched, extracted) in finished:
            store_snapshot(
                page=pages[task.item],
                extracted=extracted,
                method=Snapshot.Method.FETCH,
                content=fetched.content,
                final_url=fetched.final_url,
            )

    def give_up(self, task: Task, fault: ServiceFault) -> None:
        record_problem(
            page_id=task.item,
            reason=getattr(fault.__cause__, "reason", "error"),
            detail=str(fault),
            restrictions=fault.restrictions if isinstance(fault, Unreadable) else None,
        )

    def close(self) -> None:
        self.fetcher.close()

    @classmethod
    def results_url(cls, job: Job) -> str:
        return job.study.url("curation:grid")

    @classmethod
    def panel_context(cls, job: Job) -> dict[str, Any]:
        changed = changed_by(job)
        return {"changed_count": changed.count(), "changed_pages": changed[:50]}


def unfetched(pages: QuerySet[Page]) -> list[int]:
    """The ids of pages in play that have no text, or whose last fetch failed."""
    return list(pages.filter(NEEDS_FETCHING).order_by("pk").values_list("pk", flat=True))


def pages_being_fetched(study: Study) -> set[int]:
    running = study.jobs.filter(kind=FetchPages.kind, state=Job.State.RUNNING)
    return set(Task.objects.filter(job__in=running, state=Task.State.PENDING).values_list("item", flat=True))


def fetch_page(fetcher: Fetcher, url: str) -> tuple[Fetched, Extracted]:
    """Fetch and extract a page, following meta refreshes. Raises `NotContent` if the site sends something else."""
    target = url
    for _ in range(_MAX_REFRESHES + 1):
        fetched = fetcher.get(target)
        fetched = replace(fetched, url=url, final_url=with_hash_route(fetched.final_url, target))
        try:
            with _extracting:
                extracted = extract_fetched(fetched)
        except MetaRefresh as stub:
            if not (target := stub.target):
                raise
            continue
        refuse_catch_all_redirect(url, fetched.final_url)
        if hash_route(url) and hash_route(fetched.final_url) and b"<script" in fetched.content.lower():
            raise NotContent("needs-javascript", "Only a browser can show the page that the address names after “#”.")
        return fetched, extracted
    raise NotContent("redirect-loop", f"The site forwarded more than {_MAX_REFRESHES} times.")


def extract_fetched(fetched: Fetched) -> Extracted:
    return extract(
        fetched.content,
        url=fetched.final_url,
        media_type=fetched.media_type,
        charset=fetched.charset,
        headers=fetched.headers,
    )
