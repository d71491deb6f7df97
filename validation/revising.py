"""New revisions of a question. Each needs two fresh verdicts; earlier ones keep their verdicts and their releases."""

from typing import Any

from django.db import transaction
from django.db.models import Q

from civi.audit import record
from civi.errors import Refused
from civi.models import Member
from civi.text import clean, normalise_space
from validation.drift import check_questions
from validation.models import Question
from validation.outcomes import AWAITING, FIRST_PASS, FLAGGED, current_questions, written_by
from validation.writing import Wording, check_wording, lock_page, refuse_duplicate

MAX_NOTE = 2000

_INHERITED = (
    *("study_id", "cell_id", "jurisdiction_id", "institution_id", "page_id", "snapshot_id", "quotes_found"),
    *("code", "origin", "generation_id", "model", "imported_prompt_version", "stem", "options", "answer", "quotes"),
    *("form", "reference", "language"),
)


@transaction.atomic
def send_back(*, question: Question, reason: str, by: Member | None) -> Question:
    """Ask for two fresh verdicts on the same wording. Returns the question's latest revision.

    Nothing happens if it is revised, sent back or flagged already: fresh verdicts must not outvote a flag.
    """
    page = lock_page(question.page_id)
    latest = revisions_of(question)[-1]
    pending = AWAITING & Q(revision_kind=Question.Revised.SENT_BACK)
    if latest != question or question.dropped or _is(question, FLAGGED | pending):
        return latest
    revision = _revise(latest, Question.Revised.SENT_BACK, reason, by)
    if page.snapshot:
        check_questions([revision], page.snapshot)
    summary = f"Sent {question.code} back for fresh verdicts. {revision.revision_note}".strip()
    record(question.study, by, "question.sent_back", summary, question=revision.pk)
    return revision


@transaction.atomic
def repair(*, question: Question, wording: Wording, note: str = "", by: Member | None) -> Question:
    """Reword a question. Its quotes are checked against the latest version of its page."""
    page = lock_page(question.page_id)
    if obstacle := obstacle_to_repair(question):
        raise Refused(obstacle)
    snapshot = check_wording(wording, page)
    before = Wording.of(question)
    if _as_read(wording) == _as_read(before):
        answer = "the reference answer" if question.is_open else "an option, the answer"
        raise Refused(f"Nothing has changed. A repair must change the question, {answer} or a quote.")
    gist = wording.gist(question.jurisdiction_id, page.pk)
    if gist != before.gist(question.jurisdiction_id, page.pk):
        refuse_duplicate(gist, current_questions(question.study).exclude(pk=question.pk))
    revision = _revise(
        question, Question.Revised.REPAIRED, note, by, **vars(wording), snapshot_id=snapshot.pk, quotes_found=True
    )
    summary = f"Repaired {question.code} into revision {revision.revision}"
    record(question.study, by, "question.repaired", summary, question=revision.pk)
    return revision


def obstacle_to_repair(question: Question) -> str:
    if question.dropped:
        return "This question was dropped by the automatic checks. Write a new one from it instead."
    if Question.objects.filter(revises=question).exists():
        return "This question has a newer revision. Repair that one instead."
    if _is(question, FIRST_PASS & AWAITING) and (question.verdicts.exists() or question.planted_verdicts.exists()):
        # Otherwise doubtful questions could be taken out of the first-pass agreement.
        return "Validators have started on this question. It can be repaired once both have handed it in."
    return ""


def revisions_of(question: Question) -> list[Question]:
    same = Question.objects.filter(jurisdiction=question.jurisdiction_id, code=question.code)
    return list(same.select_related("author").order_by("revision"))


def is_author(member: Member, question: Question) -> bool:
    return _is(question, written_by(Q(author=member)))


def _is(question: Question, state: Q) -> bool:
    return Question.objects.filter(state, pk=question.pk).exists()


def _as_read(wording: Wording) -> list[str]:
    texts = (wording.stem, *wording.options, wording.answer, wording.reference, *sorted(wording.quotes))
    return [normalise_space(text) for text in texts]


def _revise(question: Question, kind: Question.Revised, note: str, by: Member | None, **changes: Any) -> Question:
    if len(note := clean(note).strip()) > MAX_NOTE:
        raise Refused(f"The note may have at most {MAX_NOTE:,} characters.")
    return Question.objects.create(
        **{name: getattr(question, name) for name in _INHERITED} | changes,
        revision=question.revision + 1,
        revises_id=question.pk,
        revision_kind=kind,
        revision_note=note,
        author=by,
    )
