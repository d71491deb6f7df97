import pytest

from casework.grading.erasing import erase_submission
from casework.grading.grades import latest_grades, results_of
from casework.grading.regrading import start_regrade
from casework.grading.submitting import freeze_submission
from casework.grading.tasks import grade_now
from casework.models import CheckReview
from casework.review.agreement import check_agreement
from casework.review.referrals import (
    hand_in_check_review,
    open_referrals,
    raise_dispute,
    referrals_open_to,
    start_check_review,
)
from civi.blobs import store_blob
from civi.errors import Refused
from civi.jobs.drain import Drain
from tests.casework.factories import CHECKS, REFERENCE, add_case, release_cases
from tests.casework.review.experts import MODEL, judge, letter_packet, submit, validators
from tests.factories import client_for, make_member

NEAR = REFERENCE | {"amount": 1250.4}


def statuses(submission):
    return list(submission.grades.order_by("pk").values_list("status", flat=True))


def regrade(study, packet=None, **fields):
    add_case(study, packet, **fields)
    start_regrade(study=study, by=None)
    Drain().run()


@pytest.mark.parametrize(("first", "second", "status"), [(True, True, "passed"), (True, False, "failed")])
def test_a_manual_check_passes_only_if_both_pass_it_and_the_old_grade_stays(study, first, second, status):
    submission, (one, other, third) = submit(study), validators(study, 3)
    judge(one, first)
    assert (statuses(submission), start_check_review(by=one)) == (["awaiting_review"], None)
    judge(other, second)
    assert (statuses(submission), start_check_review(by=third)) == (["awaiting_review", status], None)
    assert check_agreement(study)[0].table == [[int(second), int(not second)], [0, 0]]


@pytest.mark.parametrize(("second", "after"), [(True, ["failed", "passed"]), (False, ["failed"])])
def test_only_both_reviewers_overturn_a_disputed_result(study, lead, second, after):
    release_cases(study)
    submission, (one, other) = submit(study, NEAR), validators(study)
    raise_dispute(submission=submission, check_id="amount", reason="It rounds.", by=lead)
    judge(one, True)
    judge(other, second)
    assert statuses(submission) == after
    with pytest.raises(Refused, match="disputed already"):
        raise_dispute(submission=submission, check_id="amount", reason="Again.", by=lead)


def test_an_overturned_result_survives_a_regrade_until_its_check_changes(transactional_db, study, lead):
    release_cases(study)
    submission = submit(study, NEAR)
    raise_dispute(submission=submission, check_id="amount", reason="It rounds.", by=lead)
    for validator in validators(study):
        judge(validator, True)
    regrade(study, private={"explanation.md": b"Reworded."})
    assert results_of(latest_grades([submission.pk]).get())[1].overruled
    regrade(study, checks=[CHECKS[0], CHECKS[1] | {"tolerance": 0.01}])
    assert statuses(submission) == ["failed", "passed", "passed", "failed"]


def test_a_verdict_on_a_rubric_that_has_changed_since_does_not_count(transactional_db, study):
    submission, (one, other) = submit(study), validators(study)
    judge(one, True)
    begun = start_check_review(by=other)
    regrade(study, letter_packet("It is short."))
    with pytest.raises(Refused, match="has changed since"):
        hand_in_check_review(review=begun, passed=True, by=other)
    judge(other, True)
    assert statuses(submission)[-1] == "awaiting_review"


def test_a_dispute_needs_a_verdict_and_a_reason_without_the_models_name(study, lead):
    submission = submit(study)
    for check, reason, said in [
        ("tone", "No", "no verdict"),
        ("amount", " ", "Say why"),
        ("amount", f"{MODEL}’s", "name"),
    ]:
        with pytest.raises(Refused, match=said):
            raise_dispute(submission=submission, check_id=check, reason=reason, by=lead)


def test_whoever_raised_a_dispute_reviews_it_only_if_nobody_else_can(study):
    release_cases(study)
    raiser, _ = make_member(study, "researcher", "validator"), make_member(study, "validator")
    path = study.url("case-review:dispute", submit(study, NEAR).pk)
    client_for(raiser).post(path, {"check": "amount", "reason": "It rounds."})
    assert len(referrals_open_to(raiser)) == 1
    make_member(study, "validator")
    assert referrals_open_to(raiser) == []


def test_a_person_who_withdraws_takes_the_reviews_of_their_work_with_them(study):
    case = add_case(study, letter_packet())
    submission = freeze_submission(case=case, answer=REFERENCE, files={"letter.txt": store_blob(b"Hello")})
    grade_now(submission)
    judge(validators(study)[0], True)
    erase_submission(submission=submission)
    assert (CheckReview.objects.count(), open_referrals(study)) == (0, [])
