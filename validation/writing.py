"""Questions that people write, under the same automatic checks as a model's."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from civi.audit import record
from civi.errors import Refused
from civi.models import Member
from curation.models import Page, Snapshot
from validation.checks import open_fault, quote_fault, structural_fault
from validation.duplicates import DuplicateIndex, Gist
from validation.models import Form, Question
from validation.outcomes import current_questions


@dataclass(frozen=True)
class Wording:
    stem: str
    options: list[str]
    answer: str
    quotes: list[str]
    form: str = Form.CHOICE
    reference: str = ""

    @classmethod
    def of(cls, question: Question) -> "Wording":
        return cls(question.stem, question.options, question.answer, question.quotes, question.form, question.reference)

    def gist(self, jurisdiction: int, page: int) -> Gist:
        return Gist.of(jurisdiction, page, self.stem, self.options, self.answer, self.reference)

    def fault(self) -> str:
        """What the structural check of its form finds wrong, or ""."""
        if self.form == Form.OPEN:
            return open_fault(stem=self.stem, reference=self.reference)
        return structural_fault(stem=self.stem, options=self.options, answer=self.answer)


@transaction.atomic
def write_question(*, page: Page, wording: Wording, by: Member | None) -> Question:
    page = lock_page(page.pk)
    if page.status != Page.Status.SELECTED:
        raise Refused("Questions are written from selected pages. Select this page first.")
    snapshot = check_wording(wording, page)
    refuse_duplicate(wording.gist(page.institution.jurisdiction_id, page.pk), current_questions(page.study))
    question = Question.objects.create(
        **place_of(page),
        **vars(wording),
        language=page.language,
        snapshot=snapshot,
        quotes_found=True,
        code=next(free_codes(page)),
        origin=Question.Origin.WRITTEN,
        author=by,
    )
    record(page.study, by, "question.written", f"Wrote question {question.code}", question=question.pk)
    return question


def lock_page(pk: int) -> Page:
    """Holds off a new snapshot of the page, and anyone else who is adding a question to it."""
    return Page.objects.select_for_update(no_key=True).get(pk=pk)


def check_wording(wording: Wording, page: Page) -> Snapshot:
    """Returns the snapshot that holds the quotes, which is the page's latest."""
    if fault := wording.fault():
        raise Refused(fault)
    if page.snapshot is None:
        raise Refused("The page has no text yet, so the quotes cannot be checked. Fetch or paste its text first.")
    if fault := quote_fault(quotes=wording.quotes, text=page.snapshot.text):
        raise Refused(fault)
    return page.snapshot


def refuse_duplicate(gist: Gist, others: QuerySet[Question]) -> None:
    index = DuplicateIndex()
    add_to_index(index, others.filter(jurisdiction=gist.jurisdiction))
    if original := index.duplicate_of(gist):
        raise Refused(f"This is a near-duplicate of question {original}.")


def add_to_index(index: DuplicateIndex, questions: QuerySet[Question]) -> int:
    """Returns the highest key that it added, or 0."""
    highest = 0
    columns = "pk", "code", "jurisdiction", "page", "stem", "options", "answer", "reference"
    for pk, code, *parts in questions.order_by("pk").values_list(*columns):
        index.add(code, Gist.of(*parts))
        highest = pk
    return highest


def place_of(page: Page) -> dict[str, Any]:
    return {
        "study_id": page.study_id,
        "cell_id": page.cell_id,
        "jurisdiction_id": page.institution.jurisdiction_id,
        "institution_id": page.institution_id,
        "page_id": page.pk,
    }


def free_codes(page: Page) -> Iterator[str]:
    """Ids for a page's new questions. Imported ones may look the same, if they came from another CIVI study."""
    prefix = f"p{page.pk}_q"
    alike = Question.objects.filter(jurisdiction=page.institution.jurisdiction_id, code__startswith=prefix)
    taken = set(alike.values_list("code", flat=True))
    return (code for number in count(1) if (code := f"{prefix}{number:02}") not in taken)
