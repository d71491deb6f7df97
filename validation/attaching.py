"""Keeping questions with their pages: when a page arrives after them, and when its body or language is corrected."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from civi.errors import Refused
from civi.text import counted
from curation.models import Institution, Page, Snapshot
from validation.checks import quotes_found
from validation.models import Question


def attach_questions(snapshot: Snapshot) -> None:
    """Give the snapshot to imported questions that have none, or that have only one without their quotes."""
    waiting = Q(snapshot=None) | Q(quotes_found=False)
    for question in Question.objects.filter(waiting, page=snapshot.page_id, origin=Question.Origin.IMPORTED):
        found = quotes_found(question.quotes, snapshot.text)
        if found or question.snapshot_id is None:
            Question.objects.filter(pk=question.pk).update(snapshot=snapshot, quotes_found=found)


def follow_language(page: Page, former: str) -> None:
    """Questions in the page's former language take its new one. Releases keep what they recorded."""
    page.questions.filter(language=former).update(language=page.language)


def follow_body(pages: QuerySet[Page], body: Institution) -> str:
    """Move the pages' questions to their corrected body. A released one stays, with all its revisions."""
    same = {"jurisdiction": OuterRef("jurisdiction"), "code": OuterRef("code")}
    questions = Question.objects.filter(page__in=pages)
    released = Exists(Question.objects.filter(releases__isnull=False, **same))
    moving = questions.exclude(released)
    arriving = moving.exclude(jurisdiction=body.jurisdiction).values("code")
    if clash := body.jurisdiction.questions.filter(code__in=arriving).first():
        raise Refused(f"{body.jurisdiction} already has a question with the id {clash.code}, so this one cannot move.")
    staying = questions.filter(released, revised_by=None).count()
    moving.update(institution=body, jurisdiction=body.jurisdiction)
    return f"{counted(staying, 'released question keeps', 'released questions keep')} the old body." if staying else ""
