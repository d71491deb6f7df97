"""Which pages a request to generate covers, what it may cost, and starting it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Unpack

from django.db.models import QuerySet, Sum
from django.db.models.functions import Length

from civi.clients.catalogue import CHARACTERS_PER_TOKEN, price_of
from civi.clients.configured import provider_named, split_model
from civi.clients.llm import check_model
from civi.errors import Refused
from civi.jobs.control import Limits, start_job
from civi.models import Job, Member, Study
from curation.models import Cell, Page
from validation.generation.funnel import fruitless_pages, pages_without_questions, selected_pages
from validation.generation.generating import MAX_ATTEMPTS, GenerateQuestions, output_limit
from validation.generation.prompt import Instructions, current_instructions, output_rule
from validation.models import Form

TOKENS_PER_QUESTION = 350
_TOKENS_PER_OPEN_QUESTION = 200


@dataclass(frozen=True)
class Estimate:
    """The expected size and cost of a generation job. Dollars are None where the provider gives no price."""

    pages: int
    prompt_tokens: int
    completion_tokens: int
    likely: float | None
    at_worst: float | None


@dataclass(frozen=True)
class Plan:
    """The pages to write questions for, and the model that writes them.

    For the whole study unless it names a cell or a page. A page that is named is put to the model in any case.
    """

    study: Study
    model: str
    cell: Cell | None = None
    page: Page | None = None
    retry: bool = False
    form: str = Form.CHOICE

    @cached_property
    def instructions(self) -> Instructions:
        return current_instructions(self.study, self.form)

    def _wanting(self) -> QuerySet[Page]:
        if self.page:
            return selected_pages(self.study).filter(pk=self.page.pk)
        pages = pages_without_questions(self.study, self.form)
        return pages.filter(cell=self.cell) if self.cell else pages

    def without_text(self) -> QuerySet[Page]:
        return self._wanting().filter(snapshot=None)

    def fruitless(self) -> QuerySet[Page]:
        tried = fruitless_pages(self.study, self.form, model=self.model, prompt_version=self.instructions.version)
        return self._wanting().filter(pk__in=tried)

    def pages(self) -> QuerySet[Page]:
        pages = self._wanting().exclude(snapshot=None)
        return pages if self.retry or self.page else pages.exclude(pk__in=self.fruitless())

    def check_model(self) -> None:
        if not self.model:
            raise Refused("Name the model that is to write the questions.")
        check_model(self.model)
        provider_named(split_model(self.model)[0])

    def estimate(self) -> Estimate:
        """Likely: one attempt a page at the most questions. At worst: every attempt runs to the output limit."""
        pages = self.pages()
        count, text = pages.count(), pages.aggregate(length=Sum(Length("snapshot__text")))["length"] or 0
        sent = (text + count * len(self.instructions.text + output_rule(self.form))) // CHARACTERS_PER_TOKEN
        each = _TOKENS_PER_OPEN_QUESTION if self.form == Form.OPEN else TOKENS_PER_QUESTION
        written = count * self.study.max_questions * each
        most = count * output_limit(self.study.max_questions)
        return Estimate(
            count,
            sent,
            written,
            price_of(self.model, prompt_tokens=sent, completion_tokens=written),
            price_of(self.model, prompt_tokens=sent * MAX_ATTEMPTS, completion_tokens=most * MAX_ATTEMPTS),
        )


def start_generating(*, plan: Plan, by: Member | None, **limits: Unpack[Limits]) -> Job:
    plan.check_model()
    work = [(0, pk) for pk in plan.pages().order_by("pk").values_list("pk", flat=True)]
    if not work:
        raise Refused("No selected page with text is waiting for questions here.")
    # The scope is an option, so that asking for one page cannot resume the whole study's paused job.
    options = {
        "model": plan.model,
        "prompt_version": plan.instructions.version,
        "instructions": plan.instructions.filled_in(plan.study),
        "max_questions": plan.study.max_questions,
        "cell": plan.cell and plan.cell.pk,
        "page": plan.page and plan.page.pk,
    }
    if plan.form == Form.OPEN:
        options["form"] = Form.OPEN.value
    questions = "open questions" if plan.form == Form.OPEN else "questions"
    return start_job(
        study=plan.study,
        kind=GenerateQuestions.kind,
        label=f"Generate {questions} for {plan.page or plan.cell or 'the study'} with {plan.model}",
        options=options,
        work=work,
        by=by,
        **limits,
    )
