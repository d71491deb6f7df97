"""Noticing that a quote has left its page, and confirming that its question still holds."""

import unicodedata
import zlib
from collections.abc import Callable, Iterable
from functools import cache

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from civi.audit import record
from civi.errors import Refused
from civi.models import Member, Study
from civi.text import normalise_space
from curation.models import Snapshot
from curation.snapshots import extracted_again
from validation.models import Drift, Question
from validation.outcomes import FLAGGED, STALE, current_questions
from validation.quotes import missing_quotes

_NO_BYTES = zlib.compress(b"")


def check_page(snapshot: Snapshot) -> None:
    check_questions(Question.objects.filter(page=snapshot.page_id, dropped="", revised_by=None), snapshot)


def check_questions(questions: Iterable[Question], latest: Snapshot) -> None:
    drifts, again = [], cache(extracted_again)
    for question in questions:
        if question.snapshot_id in (None, latest.pk) or not (lost := _lost_quotes(question, latest, again)):
            continue
        drift = Drift(question=question, snapshot=latest, lost_quotes=lost)
        # A new redirect makes a new version of the very text that was confirmed.
        if same := question.drifts.filter(snapshot__sha256=latest.sha256).exclude(confirmed_at=None).first():
            drift.confirmed_by_id, drift.confirmed_at = same.confirmed_by_id, same.confirmed_at
        drifts.append(drift)
    Drift.objects.bulk_create(drifts, ignore_conflicts=True)


def _lost_quotes(question: Question, latest: Snapshot, again: Callable[[Snapshot], str | None]) -> list[str]:
    """The quotes that the page has lost. One that only our own rules no longer find is not among them."""
    missing = missing_quotes(question.quotes, latest.text)
    if not missing or (own := question.snapshot) is None:
        return missing
    wanted = {quote: quote for quote in missing}
    for quote in missing_quotes(missing, own.text):
        # It was never on the page, or was accepted before quotes had to be whole words.
        if question.quotes_found:
            wanted[quote] = _with_whole_words(quote, own.text)
        else:
            del wanted[quote]
    gone = missing_quotes(wanted.values(), latest.text)
    if gone and bytes(own.body.compressed) == bytes(latest.body.compressed) != _NO_BYTES:
        return []
    if gone and (reread := again(own)) is not None:
        gone = [
            quote for quote in gone if not missing_quotes([quote], reread) or _has_changed(quote, reread, latest.text)
        ]
    return [quote for quote, whole in wanted.items() if whole in gone]


def _with_whole_words(quote: str, text: str) -> str:
    before, found, after = normalise_space(text).partition(normalise_space(quote) or quote + " ")
    return before.rpartition(" ")[2] + found + after.partition(" ")[0] if found else quote


def _has_changed(quote: str, before: str, after: str) -> bool:
    """Whether any line of `before` that resembles the quote is gone from `after`; if none does, whether any is."""
    lines, wanted = set(before.split("\n")), _shingles(quote)
    alike = {line for line in lines if 0 < min(len(own := _shingles(line)), len(wanted)) <= 2 * len(own & wanted)}
    return not (alike or lines) <= set(after.split("\n"))


def _shingles(text: str) -> set[str]:
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text)))
    return {letters[start : start + 3] for start in range(max(len(letters) - 2, 1))}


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
