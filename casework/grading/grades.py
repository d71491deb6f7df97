"""Reading and storing grades. A submission's latest grade counts, and the earlier ones stay."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from casework.checks import Assessment, Result
from casework.models import Grade, Submission
from civi.audit import record
from civi.errors import Refused
from civi.grouping import grouped
from civi.models import Member
from civi.packing import pack, unpack
from civi.text import clean


@dataclass(frozen=True)
class NewGrade:
    """An assessment that is not yet stored."""

    submission_id: int
    key_id: int | None
    checks_hash: str
    assessment: Assessment


def latest_grades(submissions: QuerySet[Submission] | Iterable[int]) -> QuerySet[Grade]:
    """The grade that counts for each, in one query. Defer `packed_details` when reading many."""
    later = Grade.objects.filter(submission=OuterRef("submission"), pk__gt=OuterRef("pk"))
    return Grade.objects.filter(~Exists(later), submission__in=submissions)


def needing_grades(submissions: QuerySet[Submission]) -> QuerySet[Submission]:
    """Those with no grade, and those that a broken checker or sandbox left unscored."""
    settled = latest_grades(submissions).filter(~Q(status=Grade.Status.UNSCORED) | Q(key=None))
    return submissions.exclude(pk__in=settled.values("submission"))


def results_of(grade: Grade) -> list[Result]:
    """Each check's result, with what it expected and what was submitted."""
    if not grade.packed_details:
        return [Result(name, passed, required) for name, required, passed in grade.outcomes]
    return [Result(**fields) for fields in unpack(grade.packed_details)]


@transaction.atomic
def store_grades(new: Sequence[NewGrade]) -> None:
    """Adds those that differ from the latest. Reviewers' verdicts carry over to checks that are unchanged."""
    earlier = _locked_history([one.submission_id for one in new])
    rows = []
    for one in new:
        history = earlier.setdefault(one.submission_id, [])
        if history and history[-1].key_id and history[-1].key_id > (one.key_id or 0):
            continue  # A later revision's key graded it meanwhile.
        grade = _row(replace(one, assessment=_with_earlier_verdicts(one.assessment, history)))
        if not history or _summary(history[-1]) != _summary(grade):
            history.append(grade)
            rows.append(grade)
    Grade.objects.bulk_create(rows, 200)


@transaction.atomic
def record_manual_result(
    *,
    submission: Submission,
    check_id: str,
    passed: bool,
    note: str = "",
    overrule: bool = False,
    by: Member | None = None,
) -> Grade:
    """Makes the grade that follows from the reviewers' joint verdict on a manual check, or with `overrule` on any."""
    history = _locked_history([submission.pk]).get(submission.pk, [])
    results = results_of(history[-1]) if history else []
    if not any(result.id == check_id and (overrule or result.type == "manual") for result in results):
        raise Refused(f"This submission has no manual check “{check_id}” to review.")
    latest = history[-1]
    before = Assessment(latest.status, latest.score, tuple(results), latest.problem)
    after = before.with_rulings({check_id: passed}, {check_id: note})
    if after == before:
        return latest
    grade = _row(NewGrade(submission.pk, latest.key_id, latest.checks_hash, after))
    grade.save()
    summary = f"A {'disputed' if overrule else 'manual'} check of a submission to {submission.case.code} was decided"
    record(submission.case.study, by, "case.check_reviewed", summary, grade=grade.pk)
    return grade


def _locked_history(submissions: list[int]) -> dict[int, list[Grade]]:
    list(Submission.objects.filter(pk__in=submissions).order_by("pk").select_for_update(no_key=True).values("pk"))
    grades = Grade.objects.filter(submission__in=submissions).order_by("pk")
    return dict(grouped(grades, lambda grade: grade.submission_id))


def _with_earlier_verdicts(assessment: Assessment, history: list[Grade]) -> Assessment:
    asked = {one.id: one.definition for one in assessment.results}
    reviewed = {
        result.id: result
        for grade in history
        if grade.status == Grade.Status.UNSCORED or not grade.problem
        for result in results_of(grade)
        if result.overruled or (result.type == "manual" and result.passed is not None)
        if asked.get(result.id) == result.definition
    }
    verdicts = {name: result.passed for name, result in reviewed.items()}
    return assessment.with_rulings(verdicts, {name: result.note for name, result in reviewed.items()})


def unsaved_grade(assessment: Assessment) -> Grade:
    """An unsaved grade, for showing an assessment of work that is not stored."""
    return _row(NewGrade(0, None, "", assessment))


def _row(new: NewGrade) -> Grade:
    assessment = new.assessment
    return Grade(
        submission_id=new.submission_id,
        key_id=new.key_id,
        checks_hash=new.checks_hash,
        status=assessment.status,
        score=assessment.score,
        outcomes=assessment.outcomes,
        packed_details=pack([vars(result) for result in assessment.results]),
        problem=clean(assessment.problem),
    )


def _summary(grade: Grade) -> tuple[object, ...]:
    return grade.key_id, grade.checks_hash, grade.status, grade.score, grade.outcomes, grade.problem
