"""The calibration round: every validator judges the same few questions, and is told at once what a lead expected."""

from collections.abc import Collection
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet

from civi.audit import record
from civi.errors import Refused
from civi.exhibits.phrases import listed
from civi.grouping import grouped
from civi.models import Member, Study
from civi.text import counted
from validation.judging._planted_seats import unbegun_faults
from validation.judging.agreement import by_name
from validation.judging.assigning import lock_judging, sync_assignments
from validation.judging.planting import kept_from
from validation.judging.verdicts import checked_note, checked_passes
from validation.models import CalibrationQuestion, CalibrationVerdict, Question, Roster
from validation.outcomes import AWAITING, current_questions

MAX_QUESTIONS = 20
NOT_ADDABLE = (
    "A question cannot be added twice, while it is being judged, once it is dropped or revised, or from your own queue "
    "while faults are planted."
)
_ANSWERED = "A validator has had this question’s feedback, so it can no longer be changed or removed."


def round_of(study: Study) -> QuerySet[CalibrationQuestion]:
    return CalibrationQuestion.objects.filter(question__study=study).order_by("pk")


def still_due(validator: Member, roster: Roster) -> QuerySet[CalibrationQuestion]:
    """What the validator must judge before the workbench opens. While the round is closed it costs no query."""
    due = round_of(validator.study).exclude(verdicts__validator=validator)
    return due if roster.calibrating and validator.is_validator else due.none()


def addable_questions(study: Study, *, by: Member | None = None) -> QuerySet[Question]:
    """The questions that may join the round.

    Not those that are being judged, or a doubtful one could be taken out of the agreement figures.
    Once faults are planted, not those in `by`'s own queue either: the original beside it would give a copy away.
    """
    untouched = Q(verdicts=None, planted_verdicts=None)
    questions = current_questions(study).filter(pk__in=study.questions.filter(~AWAITING | untouched), calibration=None)
    return questions.exclude(pk__in=kept_from(by)) if by else questions


@transaction.atomic
def set_expected_verdict(
    *, question: Question, flags: Collection[str] = (), explanation: str, by: Member | None
) -> CalibrationQuestion:
    """Adds the question to the round, or changes what is expected of it."""
    study, fields = question.study, checked_passes(flags) | {"explanation": checked_note(explanation)}
    if not fields["explanation"]:
        raise Refused("Explain the verdict. That is the feedback that validators get.")
    lock_judging(study.pk)
    if known := round_of(study).filter(question=question).first():
        if known.verdicts.exists():
            raise Refused(_ANSWERED)
    elif not addable_questions(study, by=by).filter(pk=question.pk).exists():
        raise Refused(NOT_ADDABLE)
    elif round_of(study).count() >= MAX_QUESTIONS:
        raise Refused(f"A calibration round has at most {MAX_QUESTIONS} questions.")
    judged = not Question.objects.filter(AWAITING, pk=question.pk).exists()
    item, _ = CalibrationQuestion.objects.update_or_create(
        question=question, defaults=fields, create_defaults=fields | {"judged_before": judged}
    )
    if unbegun_faults(study.pk).filter(question=question).delete()[0]:
        sync_assignments(study, regardless=True)
    record(study, by, "calibration.expected", f"Set the expected verdict on {question.code} in the calibration round")
    return item


@transaction.atomic
def remove_from_round(*, item: CalibrationQuestion, by: Member | None) -> None:
    study = item.question.study
    lock_judging(study.pk)
    if item.verdicts.exists():
        raise Refused(_ANSWERED)
    record(study, by, "calibration.removed", f"Removed {item.question.code} from the calibration round")
    item.delete()


@transaction.atomic
def set_round_open(*, study: Study, is_open: bool, by: Member | None) -> None:
    lock_judging(study.pk)
    if is_open and not round_of(study).exists():
        raise Refused("Add a question to the round before you open it.")
    if sync_assignments(study).calibrating != is_open:
        Roster.objects.filter(study=study).update(calibrating=is_open)
        record(study, by, "calibration.switched", f"{'Opened' if is_open else 'Closed'} the calibration round")


@transaction.atomic
def give_calibration_verdict(
    *, validator: Member, item: CalibrationQuestion, flags: Collection[str] = (), note: str = ""
) -> CalibrationVerdict:
    """Store a verdict of the calibration round.

    It is final, because the feedback follows. Sending the same one again changes nothing.
    """
    fields = checked_passes(flags) | {"note": checked_note(note)}
    lock_judging(validator.study_id)
    if given := item.verdicts.filter(validator=validator).first():
        if any(getattr(given, name) != value for name, value in fields.items()):
            raise Refused("You have judged this question already, and your first verdict stands.")
        return given
    if not still_due(validator, sync_assignments(validator.study)).filter(pk=item.pk).exists():
        raise Refused("The calibration round is closed, or no longer has this question.")
    return item.verdicts.create(validator=validator, **fields)


class Score(NamedTuple):
    validator: Member
    judged: int
    same_decision: int
    """Accepted or flagged, as expected."""
    same_flags: int


def scores(verdicts: QuerySet[CalibrationVerdict]) -> list[Score]:
    groups = grouped(verdicts.select_related("item", "validator"), lambda verdict: verdict.validator)
    return [
        Score(
            member,
            len(groups[member]),
            sum(bool(one.flags) == bool(one.item.flags) for one in groups[member]),
            sum(one.flags == one.item.flags for one in groups[member]),
        )
        for member in sorted(groups, key=by_name)
    ]


def calibration_json(study: Study) -> dict[str, Any] | None:
    """The round's results as JSON. It names nobody, and counts only those who have finished the round."""
    if not (size := round_of(study).count()):
        return None
    finished = [one for one in scores(CalibrationVerdict.objects.filter(validator__study=study)) if one.judged == size]
    return {
        "questions": size,
        "outside_agreement": round_of(study).filter(judged_before=False).count(),
        "as_expected": sorted((one.same_decision for one in finished), reverse=True),
    }


def calibration_described(study: Study) -> str:
    """The round in words, for a methods section."""
    if not (found := calibration_json(study)):
        return ""
    counts = [str(number) for number in found["as_expected"]]
    done = (
        f"{counted(len(counts), 'validator')} finished it, and accepted or flagged {listed(counts)} as expected."
        if counts
        else "No validator has finished it."
    )
    return (
        f"A calibration round has {counted(found['questions'], 'question')}, the same for all validators, with "
        f"feedback after each. {done} Its verdicts are outside the agreement figures"
        + (
            f", and so are the ordinary verdicts on the {found['outside_agreement']:,} that had none before."
            if found["outside_agreement"]
            else "."
        )
    )
