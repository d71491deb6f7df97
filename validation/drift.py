"""Noticing that a quote has left its page, and confirming that its question still holds."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from civi.audit import record
from civi.errors import Refused
from civi.models import Member, Study
from curation.models import Snapshot
from validation.models import Drift, Question
from validation.outcomes import FLAGGED, STALE, current_questions
from validation.quotes import missing_quotes


def check_page(snapshot: Snapshot) -> None:
    check_questions(Question.objects.filter(page=snapshot.page_id, dropped="", revised_by=None), snapshot)


def check_questions(questions: Iterable[Question], latest: Snapshot) -> None:
    drifts = []
    for question in questions:
        if question.snapshot_id in (None, latest.pk) or not (lost := _lost_quotes(question, latest)):
            continue
        drift = Drift(question=question, snapshot=latest, lost_quotes=lost)
        # A new redirect makes a new version of the very text that was confirmed.
        if same := question.drifts.filter(snapshot__sha256=latest.sha256).exclude(confirmed_at=None).first():
            drift.confirmed_by_id, drift.confirmed_at = same.confirmed_by_id, same.confirmed_at
        drifts.append(drift)
    Drift.objects.bulk_create(drifts, ignore_conflicts=True)


def _lost_quotes(question: Question, latest: Snapshot) -> list[str]:
    """A quote that was never on the question's own snapshot has not left the page."""
    missing = missing_quotes(question.quotes, latest.text)
    if not missing or question.quotes_found or question.snapshot is None:
        return missing
    never_there = missing_quotes(missing, question.snapshot.text)
    return [quote for quote in missing if quote not in never_there]


def stale_questions(study: Study) -> QuerySet[Question]:
    """Those worth a review. A flagged question stays out of releases whatever its page says."""
    return current_questions(study).filter(STALE, ~FLAGGED)


def latest_drift(question: Question) -> Drift | None:
    return question.drifts.filter(snapshot=F("question__page__snapshot")).select_related("confirmed_by").first()


@transaction.atomic
def confirm(*, question: Question, version: int, by: Member | None) -> None:
    """Say that the question still holds for the version of its page that the reviewer read."""
    drift = latest_drift(question)
    if drift is None:
        raise Refused("The question’s quotes are on the latest version of its page, so there is nothing to confirm.")
    if drift.snapshot.version != version:
        raise Refused("The page has changed again since you opened it. Read the new changes, then confirm.")
    if Drift.objects.filter(pk=drift.pk, confirmed_at=None).update(confirmed_by=by, confirmed_at=timezone.now()):
        summary = f"Confirmed that {question.code} still holds for version {version} of its page"
        record(question.study, by, "question.confirmed", summary, question=question.pk)
