"""The job that fetches pages and stores their snapshots."""

from collections.abc import Callable, Iterable
from functools import partial

from civi.clients.configured import page_fetcher
from civi.clients.web import Fetched, FetchFailed
from civi.errors import ItemFault, PassingFault, ServiceFault
from civi.jobs.attempt import Attempt
from civi.jobs.control import start_job
from civi.jobs.handlers import Handler
from civi.models import Job, Member, Role, Study, Task
from civi.text import counted
from curation.extraction import Extracted, NotContent, extract
from curation.models import Page, Snapshot
from curation.snapshots import record_problem, store_snapshot

CONCURRENCY = 24


def start_fetching(*, study: Study, page_ids: Iterable[int], by: Member | None, foreground: bool = False) -> Job:
    work = [(0, pk) for pk in page_ids]
    return start_job(
        study=study,
        kind=FetchPages.kind,
        label=f"Fetch {counted(len(work), 'page')}",
        work=work,
        by=by,
        concurrency=CONCURRENCY,
        foreground=foreground,
    )


class FetchPages(Handler[tuple[Fetched, Extracted]]):
    kind = "fetch"
    role = Role.CURATOR
    max_attempts = 3

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.fetcher = page_fetcher()

    def prepare(self, tasks: list[Task]) -> list[Callable[[Attempt], tuple[Fetched, Extracted]]]:
        urls = dict(Page.objects.filter(pk__in=[task.item for task in tasks]).values_list("pk", "url"))
        return [partial(self._fetch, urls[task.item]) for task in tasks]

    def _fetch(self, url: str, attempt: Attempt) -> tuple[Fetched, Extracted]:
        attempt.before_call()
        try:
            fetched = self.fetcher.get(url)
            return fetched, extract_fetched(fetched)
        except (FetchFailed, NotContent) as failure:
            if isinstance(failure, FetchFailed) and failure.passing:
                raise PassingFault(str(failure), retry_after=failure.retry_after) from failure
            raise ItemFault(str(failure)) from failure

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
        record_problem(page_id=task.item, reason=getattr(fault.__cause__, "reason", "error"), detail=str(fault))

    def close(self) -> None:
        self.fetcher.close()


def extract_fetched(fetched: Fetched) -> Extracted:
    return extract(
        fetched.content,
        url=fetched.final_url,
        media_type=fetched.media_type,
        charset=fetched.charset,
        headers=fetched.headers,
    )
