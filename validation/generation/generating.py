"""The job that writes questions for selected pages."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from civi.clients.configured import chat_for
from civi.jobs.attempt import Attempt
from civi.jobs.control import start_job
from civi.jobs.handlers import Handler
from civi.models import Job, Member, Study, Task
from civi.packing import pack
from civi.text import counted
from curation.models import Page, Snapshot
from validation.generation import prompt
from validation.generation.drafts import read_drafts
from validation.models import Generation, Question

MAX_ATTEMPTS = 3

Replies = list[dict[str, Any]]


def pages_without_questions(study: Study) -> QuerySet[Page]:
    """Selected pages with text that have no question, and have not been put to a model."""
    return study.pages.filter(
        ~Exists(Question.objects.filter(page=OuterRef("pk"))),
        ~Exists(Generation.objects.filter(snapshot=OuterRef("snapshot"))),
        status=Page.Status.SELECTED,
        snapshot__isnull=False,
    )


def start_generating(
    *,
    study: Study,
    pages: QuerySet[Page],
    model: str,
    by: Member | None,
    concurrency: int = 8,
    max_cost: float | None = None,
    foreground: bool = False,
) -> Job:
    chat_for(model)  # Refuses now if the provider has no key.
    work = [(0, snapshot) for snapshot in pages.order_by("pk").values_list("snapshot", flat=True)]
    return start_job(
        study=study,
        kind=GenerateQuestions.kind,
        label=f"Generate questions for {counted(len(work), 'page')} with {model}",
        options={"model": model},
        work=work,
        by=by,
        concurrency=concurrency,
        max_cost=max_cost,
        foreground=foreground,
    )


def _snapshots(tasks: list[Task]) -> dict[int, Snapshot]:
    related = Snapshot.objects.select_related("page__institution__jurisdiction__parent__parent")
    return related.defer("structure").in_bulk([task.item for task in tasks])


class GenerateQuestions(Handler[Replies]):
    kind = "generate"

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.chat, self.model = chat_for(job.options["model"])
        self.instructions = prompt.INSTRUCTIONS.format(
            min_questions=job.study.min_questions, max_questions=job.study.max_questions
        )

    def prepare(self, tasks: list[Task]) -> list[Callable[[Attempt], Replies]]:
        snapshots = _snapshots(tasks)
        return [partial(self._generate, snapshots[task.item]) for task in tasks]

    def _generate(self, snapshot: Snapshot, attempt: Attempt) -> Replies:
        institution = snapshot.page.institution
        request = prompt.request(
            model=self.model,
            instructions=self.instructions,
            institution=institution.name,
            jurisdiction=institution.jurisdiction.full_name,
            level=institution.jurisdiction.level,
            text=snapshot.text,
        )
        replies: Replies = attempt.progress.setdefault("replies", [])
        while len(replies) < MAX_ATTEMPTS and not (replies and _usable(replies[-1]["text"], snapshot.text)):
            attempt.before_call()
            completion = self.chat.complete(request)
            attempt.spend(completion.cost)
            replies.append({"text": completion.text, "cost": completion.cost})
        return replies

    def save(self, finished: list[tuple[Task, Replies]]) -> None:
        snapshots = _snapshots([task for task, _ in finished])
        for task, replies in finished:
            snapshot, page = snapshots[task.item], snapshots[task.item].page
            attempts = [read_drafts(reply["text"], snapshot.text) for reply in replies]
            costs = [reply["cost"] for reply in replies]
            generation = Generation.objects.create(
                snapshot=snapshot,
                model=self.job.options["model"],
                prompt_version=prompt.VERSION,
                attempts=len(replies),
                unparsed=attempts.count(None),
                cost=None if None in costs else sum(costs),
                replies=pack(replies),
            )
            drafts = [draft for drafts in attempts for draft in drafts or []]
            Question.objects.bulk_create(
                Question(
                    study_id=page.study_id,
                    cell_id=page.cell_id,
                    jurisdiction=page.institution.jurisdiction,
                    institution=page.institution,
                    page=page,
                    snapshot=snapshot,
                    quotes_found=None if draft.dropped == Question.Dropped.STRUCTURE else not draft.dropped,
                    code=f"g{generation.pk}_q{number:02}",
                    origin=Question.Origin.GENERATED,
                    generation=generation,
                    model=generation.model,
                    dropped=draft.dropped,
                    dropped_detail=draft.detail,
                    stem=draft.stem,
                    options=draft.options,
                    answer=draft.answer,
                    quotes=draft.quotes,
                )
                for number, draft in enumerate(drafts, 1)
            )


def _usable(reply: str, page_text: str) -> bool:
    return any(not draft.dropped for draft in read_drafts(reply, page_text) or [])
