"""Reviewing one check of a submission, because it is manual or because a researcher disputes its result."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from casework.checks import Result
from casework.grading.grades import latest_grades, record_manual_result, results_of
from casework.models import CheckReview, Grade, Referral, Solution, Submission
from casework.packets.blinding import blind_codes
from casework.packets.labels import require_keys
from casework.receipts import digest_of
from casework.review._seats import has_left, may_take_seat, require_open, tidy_note, validators_of
from civi.audit import record
from civi.errors import Refused
from civi.models import Member, Role, Study
from civi.permissions import Forbidden, require_role
from civi.reviewing import SEATS, claim_seat, readable_reviews


def counted_submissions(study: Study) -> QuerySet[Submission]:
    """All but the reviewers' own solutions, which are in no result."""
    own = Solution.objects.filter(draft__submission=OuterRef("pk"))
    return Submission.objects.filter(~Exists(own), case__study=study)


def check_reviews_readable_by(member: Member) -> QuerySet[CheckReview]:
    return readable_reviews(CheckReview, subject="referral", study=member.study, by=member)


def referrals_of(study: Study) -> QuerySet[Referral]:
    """Each is annotated with `handed_in`, its number of finished reviews."""
    finished = Count("reviews", filter=Q(reviews__handed_in_at__isnull=False))
    return Referral.objects.filter(submission__case__study=study).annotate(handed_in=finished)


def result_referred(referral: Referral) -> Result:
    return next(result for result in results_of(referral.grade) if result.id == referral.check_id)


def open_referrals(study: Study) -> list[Referral]:
    """What awaits reviews now. A manual check that nobody has begun is a referral that is not saved yet."""
    stored = referrals_of(study).filter(**{"handed_in__lt": SEATS}).prefetch_related("reviews")
    known = {(one.submission_id, one.basis, one.is_dispute): one for one in stored}
    has_open_check = Q(outcomes__icontains="null")
    grades = latest_grades(counted_submissions(study).exclude(attempt__run__hidden=True)).filter(
        has_open_check | Q(submission__in=stored.values("submission"))
    )
    found = []
    for grade in grades.exclude(status=Grade.Status.UNSCORED).select_related("submission__case"):
        for referral in _possible_referrals(grade):
            if same := known.get((grade.submission_id, referral.basis, referral.is_dispute)):
                same.submission = grade.submission
                found.append(same)
            elif not referral.is_dispute:
                found.append(referral)
    return found


def _possible_referrals(grade: Grade) -> Iterator[Referral]:
    for result in results_of(grade):
        yield Referral(
            submission=grade.submission,
            grade=grade,
            check_id=result.id,
            basis=digest_of(result.definition),
            is_dispute=result.passed is not None,
        )


def referrals_open_to(member: Member) -> list[Referral]:
    """Those begun by another come first. The order within a case is by a hash, so it tells nothing of the model."""
    validators, blind = validators_of(member.study), blind_codes(member)

    def seats(referral: Referral) -> list[CheckReview]:
        return list(referral.reviews.all()) if referral.pk else []

    return sorted(
        (
            referral
            for referral in (open_referrals(member.study) if member.is_validator else ())
            if referral.submission.case.code not in blind
            if may_take_seat(member, seats(referral), [referral.raised_by_id or 0], validators)
        ),
        key=lambda one: (not seats(one), one.submission.case_id, digest_of([one.submission_id, one.basis])),
    )


@transaction.atomic
def start_check_review(*, by: Member) -> CheckReview | None:
    """The validator's unfinished review, or else a seat at the next check. None if there is nothing to do."""
    require_role(by, Role.VALIDATOR, what="Reviewing a check")
    Study.lock(by.study_id)
    if unfinished := unfinished_check_reviews(by):
        return unfinished[0]
    if not (referral := next(iter(referrals_open_to(by)), None)):
        return None
    if not referral.pk:
        referral.save()
    seat = claim_seat(list(referral.reviews.select_related("validator")), has_left=has_left)
    return referral.reviews.create(validator=by, seat=seat or 0)


def unfinished_check_reviews(member: Member) -> list[CheckReview]:
    """The member's unfinished reviews of checks, without those whose check has changed since, or whose case the member
    must now solve first.
    """
    own = CheckReview.objects.filter(validator=member, handed_in_at=None)
    if not (reviews := list(own.exclude(referral__submission__case__code__in=blind_codes(member)))):
        return []
    still_open = {referral.pk for referral in open_referrals(member.study)}
    return [review for review in reviews if review.referral_id in still_open]


@transaction.atomic
def raise_dispute(*, submission: Submission, check_id: str, reason: str, by: Member) -> Referral:
    require_role(by, Role.RESEARCHER, what="Disputing a grade")
    require_keys(by, [submission.case.code])
    Study.lock(by.study_id)
    grade = latest_grades([submission.pk]).filter(problem="").first()
    possible = _possible_referrals(grade) if grade else ()
    if not (referral := next((one for one in possible if one.check_id == check_id and one.is_dispute), None)):
        raise Refused(f"The check “{check_id}” has given no verdict on this submission, so there is none to dispute.")
    if submission.referrals.filter(basis=referral.basis, is_dispute=True).exists():
        raise Refused("This check of this submission has been disputed already. Two reviewers decide it once.")
    if not (reason := tidy_note(reason)):
        raise Refused("Say why you think that the result is wrong.")
    if submission.attempt and submission.attempt.run.model.rpartition("/")[2].casefold() in _words(reason):
        raise Refused("The reviewers must not know whose work it is. Take the model’s name out of your reason.")
    referral.reason, referral.raised_by = reason, by
    referral.save()
    record(by.study, by, "case.disputed", f"Disputed a check of a submission to {submission.case.code}")
    return referral


def _words(text: str) -> set[str]:
    words = text.casefold().replace("/", " ").replace("’s", " ").replace("'s", " ").split()
    return {word.strip('.,;:!?()“”"') for word in words}


@transaction.atomic
def hand_in_check_review(*, review: CheckReview, passed: bool, note: str = "", by: Member) -> None:
    """The second review decides: a manual check passes only if both pass it, and only both overturn a result."""
    require_role(by, Role.VALIDATOR, what="Reviewing a check")
    if review.validator != by:
        raise Forbidden("This is another validator’s review.")
    Study.lock(by.study_id)
    require_open(review, by)
    referral = review.referral
    if referral not in open_referrals(by.study):
        raise Refused("This check has changed since, or its run was hidden, so it needs no review now.")
    review.passed, review.note, review.handed_in_at = passed, tidy_note(note), timezone.now()
    review.save()
    record(by.study, by, "case.check_judged", f"Handed in a review of a check of {referral.submission.case.code}")
    reviews = list(referral.reviews.exclude(handed_in_at=None).order_by("seat"))
    if len(reviews) == SEATS and (outcome := outcome_of(referral, reviews)) != result_referred(referral).passed:
        notes = "\n".join(one.note for one in reviews if one.note)
        record_manual_result(
            submission=referral.submission,
            check_id=referral.check_id,
            passed=outcome,
            note=notes,
            overrule=referral.is_dispute,
        )


def outcome_of(referral: Referral, reviews: list[CheckReview]) -> bool:
    """Whether the check passes, given both reviews."""
    verdicts = {review.passed for review in reviews}
    return bool(verdicts.pop() if len(verdicts) == 1 else result_referred(referral).passed)
