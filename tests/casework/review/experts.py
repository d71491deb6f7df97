"""Reviews, made through the real actions."""

from django.utils import timezone

from casework.desk.drafts import hand_in, save_answer
from casework.grading.submitting import freeze_submission
from casework.grading.tasks import grade_now
from casework.review.cases import first_grade, hand_in_review, start_review
from casework.review.referrals import hand_in_check_review, start_check_review
from civi.blobs import store_blob
from tests.casework.factories import CHECKS, REFERENCE, make_packet, release_cases
from tests.factories import make_member

MODEL = "vendor/secret-model"


def validators(study, count=2):
    return [make_member(study, "validator") for _ in range(count)]


def solve(case, by, answer=REFERENCE):
    review = start_review(case=case, by=by)
    save_answer(draft=review.solution.draft, answer=answer)
    hand_in(draft=review.solution.draft, grade=False)
    first_grade(review.solution)
    return review


def review(case, by, *flags, answer=REFERENCE, note=""):
    made = solve(case, by, answer)
    hand_in_review(review=made, flags=flags, note=note or "It needs work." * bool(flags), by=by)
    return made


def letter_packet(rubric="It is polite.", **fields):
    manual = {"id": "tone", "type": "manual", "rubric": rubric, "path": "letter.txt"}
    return make_packet(checks=[*CHECKS, manual], private={"reference/letter.txt": b"Dear vendor"}, **fields)


def submit(study, answer=REFERENCE, model=MODEL):
    """A model's graded submission, with a letter, to the study's one released case."""
    release = study.case_releases.first() or release_cases(study, [letter_packet()])
    run = release.runs.create(model=model, kind="office", imported=True, fingerprint=model)
    attempt = run.attempts.create(case=release.cases.get(), finished_at=timezone.now())
    files = {"letter.txt": store_blob(b"Kindly find our payment enclosed.")}
    submission = freeze_submission(case=attempt.case, attempt=attempt, answer=answer, files=files)
    grade_now(submission)
    return submission


def judge(by, passed, note=""):
    made = start_check_review(by=by)
    hand_in_check_review(review=made, passed=passed, note=note, by=by)
    return made
