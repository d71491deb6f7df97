"""The job that writes questions for selected pages."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from civi.clients.configured import chat_for
from civi.clients.llm import Completion
from civi.clients.llm_faults import is_about_the_schema
from civi.clients.spending import paid_call
from civi.errors import HaltingFault, ItemFault, ServiceFault
from civi.jobs.attempt import Attempt
from civi.jobs.handlers import Handler
from civi.models import Job, Task
from civi.packing import pack
from curation.models import Page, Snapshot
from validation.drift import check_questions
from validation.duplicates import DuplicateIndex, Gist
from validation.generation import prompt
from validation.generation.drafts import Draft, read_drafts
from validation.generation.funnel import pages_without_questions, selected_pages
from validation.models import Form, Generation, Question
from validation.outcomes import current_questions
from validation.writing import add_to_index, free_codes, lock_page, place_of

MAX_ATTEMPTS = 3

_RECORDED = ("text", "cost", "finish_reason", "reported_model", "adapted", "prompt_truncated")


def output_limit(max_questions: int) -> int:
    return max(8192, 600 * max_questions)


@dataclass(frozen=True)
class Output:
    snapshot: Snapshot
    replies: list[dict[str, Any]]
    attempts: list[list[Draft] | None]
    language: str = ""

    @property
    def usable(self) -> bool:
        return any(not draft.dropped for drafts in self.attempts for draft in drafts or [])


class NothingUsable(ItemFault):
    """The task fails, so that the job shows it and can retry it, but what the model wrote is still stored."""

    def __init__(self, output: Output) -> None:
        if output.attempts[-1] is not None:
            cause = "No question passed the automatic checks"
        elif output.replies[-1]["finish_reason"] == "length":
            cause = "The model’s output was cut off at its length limit"
        else:
            cause = "The model’s output was not a list of questions"
        super().__init__(f"{cause}, after {MAX_ATTEMPTS} attempts.")
        self.output = output


class GenerateQuestions(Handler[Output | None]):
    """A task's item is a page. Its result is None if the page no longer needs questions when its turn comes."""

    kind = "generate"

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.options = job.options
        self.form = job.options.get("form", Form.CHOICE)
        self.chat, self.model = chat_for(job.options["model"])
        self.sends_schema = True
        self.known, self.known_up_to = DuplicateIndex(), 0

    def prepare(self, tasks: list[Task]) -> list[Callable[[Attempt], Output | None]]:
        study = self.job.study
        # Here and not in `save`, whose transaction may yet be rolled back.
        self.known_up_to = self._index_new_questions(self.known) or self.known_up_to
        wanting = selected_pages(study) if self.options["page"] else pages_without_questions(study, self.form)
        related = wanting.select_related("snapshot", "institution__jurisdiction__parent__parent")
        pages = related.defer("snapshot__structure").in_bulk([task.item for task in tasks])
        return [partial(self._generate, pages.get(task.item)) for task in tasks]

    def _index_new_questions(self, index: DuplicateIndex) -> int:
        return add_to_index(index, current_questions(self.job.study).filter(pk__gt=self.known_up_to))

    def _generate(self, page: Page | None, attempt: Attempt) -> Output | None:
        if page is None or (snapshot := page.snapshot) is None:
            return None
        place = page.institution.jurisdiction
        # A task that another job left unfinished brings along replies from that job's model and prompt.
        asked = [snapshot.pk, self.options["model"], self.options["prompt_version"]]
        if attempt.progress.get("asked") != asked:
            attempt.progress.update(asked=asked, replies=[], language=page.language)
        language = attempt.progress.get("language", "")
        messages = prompt.messages(
            instructions=self.options["instructions"],
            institution=page.institution.name,
            jurisdiction=place.full_name,
            level=place.lineage[-1].level_names.get(place.level, place.level),
            text=snapshot.text,
            form=self.form,
            language=language,
        )
        replies = attempt.progress["replies"]
        attempts = [read_drafts(reply["text"], snapshot.text, self.form) for reply in replies]
        output = Output(snapshot, replies, attempts, language)
        while not output.usable:
            if len(replies) >= MAX_ATTEMPTS:
                attempt.progress.clear()
                raise NothingUsable(output)
            completion = self._ask(messages, attempt)
            replies.append({name: getattr(completion, name) for name in _RECORDED})
            output.attempts.append(read_drafts(completion.text, snapshot.text, self.form))
        return output

    def _ask(self, messages: list[dict[str, str]], attempt: Attempt) -> Completion:
        limit = output_limit(self.options["max_questions"])
        request = {"model": self.model, "messages": messages, "temperature": 0, "max_tokens": limit}
        if self.sends_schema:
            try:
                return self._call(request | {"response_format": prompt.response_format(self.form)}, attempt)
            except (HaltingFault, ItemFault) as fault:
                if not is_about_the_schema(fault):
                    raise
        completion = self._call(request, attempt)
        self.sends_schema = False
        return completion

    def _call(self, request: dict[str, Any], attempt: Attempt) -> Completion:
        with paid_call(attempt) as charge:
            completion = self.chat.complete(request).unfiltered()
            charge.cost = completion.cost
        return completion

    def save(self, finished: list[tuple[Task, Output | None]]) -> None:
        recent = DuplicateIndex()
        self._index_new_questions(recent)
        for _, output in sorted(finished, key=lambda result: result[0].item):
            if output:
                self._store(output, recent)

    def give_up(self, task: Task, fault: ServiceFault) -> None:
        if isinstance(fault, NothingUsable):
            self._store(fault.output, DuplicateIndex())

    def _store(self, output: Output, recent: DuplicateIndex) -> None:
        page = lock_page(output.snapshot.page_id)
        costs = [reply["cost"] for reply in output.replies]
        generation = Generation.objects.create(
            snapshot=output.snapshot,
            model=self.options["model"],
            prompt_version=self.options["prompt_version"],
            attempts=len(output.replies),
            unparsed=output.attempts.count(None),
            cost=None if None in costs else sum(costs),
            replies=pack(output.replies),
            prompt_truncated=any(reply.get("prompt_truncated") for reply in output.replies),
        )
        questions: list[Question] = []
        kept: list[Question] = []
        drafts = [draft for drafts in output.attempts for draft in drafts or []]
        for draft, code in zip(drafts, free_codes(page), strict=False):
            if not draft.dropped:
                draft = self._sift(draft, code, page, len(kept), recent)
            question = Question(
                **place_of(page),
                snapshot=output.snapshot,
                quotes_found=None if draft.dropped == "structure" else draft.dropped != "quotes",
                code=code,
                origin=Question.Origin.GENERATED,
                generation=generation,
                model=generation.model,
                dropped=draft.dropped,
                dropped_detail=draft.detail,
                stem=draft.stem,
                options=draft.options,
                answer=draft.answer,
                quotes=draft.quotes,
                form=self.form,
                reference=draft.reference,
                language=output.language or page.language,
            )
            questions.append(question)
            if not draft.dropped:
                kept.append(question)
        Question.objects.bulk_create(questions)
        if page.snapshot_id != output.snapshot.pk and page.snapshot:
            check_questions(kept, page.snapshot)

    def _sift(self, draft: Draft, code: str, page: Page, kept: int, recent: DuplicateIndex) -> Draft:
        """Drop a sound draft if it repeats another question or comes after the page's limit."""
        gist = Gist.of(
            page.institution.jurisdiction_id, page.pk, draft.stem, draft.options, draft.answer, draft.reference
        )
        if original := self.known.duplicate_of(gist) or recent.duplicate_of(gist):
            return replace(draft, dropped=Question.Dropped.DUPLICATE, detail=f"It repeats question {original}.")
        if kept >= (limit := self.options["max_questions"]):
            detail = f"The model wrote more than the study’s limit of {limit} for a page."
            return replace(draft, dropped=Question.Dropped.SURPLUS, detail=detail)
        recent.add(code, gist)
        return draft

    def close(self) -> None:
        self.chat.close()

    @classmethod
    def results_url(cls, job: Job) -> str:
        if page := job.options["page"]:
            return f"{job.study.url('generation:questions')}?source={page}"
        return job.study.url("generation:funnel")
