"""Casework's part of tests/whole_app/test_constraints.py: a row in each table, and the writes that must be refused."""

from django.utils import timezone

from casework.models import Draft, Key, KeyAudit, Submission
from tests.whole_app.writes import copy

FROZEN = "case case_file key key_file case_release released_case case_run attempt step file_version"
FROZEN += " submission submission_file grade case_briefing case_review referral check_review"
FROZEN += " city city_file"
DELETABLE = {"case_briefing", "case_run"}


def _case(study, code, blob):
    case = study.cases.create(code=code, kind="office", schema_json="{}", fingerprint=code, file_count=1)
    case.files.create(path="assignment.eml", blob=blob)
    Key.objects.create(case=case, file_count=1).files.create(path="checks.json", blob=blob)
    return case


def add_rows(rows):
    study, blob = rows.study, rows.blob
    rows.case, rows.unreleased_case = (_case(study, code, blob) for code in ("one", "two"))
    rows.other.case = _case(rows.other.study, "three", blob)
    rows.key, rows.case_file, rows.key_file = rows.case.key, rows.case.files.get(), rows.case.key.files.get()
    rows.disclosure, rows.scope = study.disclosures.create(code="one"), study.case_scopes.create(name="Pay")
    rows.case_release = study.case_releases.create(name="v1", size=1)
    rows.released_case = rows.case_release.items.create(case=rows.case)
    rows.case_run = rows.case_release.runs.create(model="m", kind="office", fingerprint="one")
    rows.attempt = rows.case_run.attempts.create(case=rows.case, finished_at=timezone.now())
    rows.step = rows.attempt.steps.create(number=0, packed=b"")
    rows.file_version = rows.attempt.file_versions.create(blob=blob)
    rows.submission = Submission.objects.create(case=rows.case, attempt=rows.attempt, answer_json="{}", file_count=1)
    rows.submission_file = rows.submission.files.create(path="letter.txt", blob=blob)
    rows.grade = rows.submission.grades.create(key=rows.key, status="passed")
    rows.city = study.city_bundles.create(name="Elm", code="elm", manifest={}, file_count=1)
    rows.city_file = rows.city.files.create(path="units.csv", blob=blob)
    study.city_drafts.create(name="Elm").files.create(role="requests", name="311.csv", blob=blob)
    rows.draft = Draft.objects.create(case=rows.case)
    rows.draft_file = rows.draft.files.create(path="letter.txt", blob=blob)
    rows.case_baseline = rows.case_release.baselines.create(name="People", case_ids=[rows.case.pk], cases_each=1)
    rows.case_briefing = rows.case_baseline.briefings.create(version=1)
    rows.case_participant = rows.case_baseline.participants.create(pseudonym="P1")
    rows.participant_draft = rows.case_participant.work.create(position=1, draft=rows.draft)
    _add_reviews(rows)


def _solution(case, validator):
    return case.solutions.create(validator=validator, draft=Draft.objects.create(case=case))


def _add_reviews(rows):
    first, rows.second_expert = (rows.study.members.create(name=name) for name in ("One", "Two"))
    handed_in = {"validator": first, "seat": 1, "handed_in_at": timezone.now()}
    rows.key_audit = KeyAudit.objects.create(key=rows.key, sound=True)
    rows.solution = _solution(rows.case, first)
    rows.case_review = rows.case.reviews.create(solution=rows.solution, **handed_in)
    rows.referral = rows.submission.referrals.create(grade=rows.grade, check_id="letter", basis="one")
    rows.check_review = rows.referral.reviews.create(passed=True, **handed_in)
    rows.case_draft = first.case_drafts.create()
    rows.case_draft_file = rows.case_draft.files.create(path="records/a.txt", blob=rows.blob)


def _second_review(rows, solved=None, **changes):
    fields = {
        "validator": rows.second_expert,
        "solution": _solution(solved or rows.case, rows.second_expert),
        "seat": 2,
    }
    return copy(rows.case_review, **fields | changes)


BREACHES = {
    "case_draft_file_once": [lambda r: copy(r.case_draft_file)],
    "solution_once_per_validator": [lambda r: _solution(r.case, r.solution.validator)],
    "case_review_once_per_validator": [lambda r: _second_review(r, validator=r.solution.validator)],
    "case_review_once_per_seat": [lambda r: _second_review(r, seat=1)],
    "case_review_in_seat_1_or_2": [lambda r: _second_review(r, seat=3)],
    "review_of_the_case_that_was_solved": [lambda r: _second_review(r, r.unreleased_case)],
    "review_by_the_one_who_solved": [lambda r: _second_review(r, validator=r.study.members.create(name="Three"))],
    "check_referred_once": [lambda r: copy(r.referral)],
    "check_review_once_per_validator": [lambda r: copy(r.check_review, seat=2)],
    "check_review_once_per_seat": [lambda r: copy(r.check_review, validator=r.second_expert)],
    "check_review_in_seat_1_or_2": [lambda r: copy(r.check_review, validator=r.second_expert, seat=3)],
    "draft_file_once": [lambda r: copy(r.draft_file)],
    "case_baseline_name_once": [lambda r: copy(r.case_baseline)],
    "case_briefing_version_once": [lambda r: copy(r.case_briefing)],
    "case_pseudonym_once_per_baseline": [lambda r: copy(r.case_participant)],
    "case_consent_names_its_version": [lambda r: copy(r.case_participant, pseudonym="P2", briefing=r.case_briefing)],
    "draft_once_per_position": [lambda r: copy(r.participant_draft, draft=Draft.objects.create(case=r.case))],
    "city_revision_once": [lambda r: copy(r.city)],
    "city_file_once": [lambda r: copy(r.city_file)],
    "city_keeps_its_files": [lambda r: copy(r.city_file, path="more.csv")],
    "case_revision_once": [lambda r: copy(r.case)],
    "case_file_once": [lambda r: copy(r.case_file)],
    "case_keeps_its_files": [lambda r: copy(r.case_file, path="more.txt")],
    "key_file_once": [lambda r: copy(r.key_file)],
    "key_keeps_its_files": [lambda r: copy(r.key_file, path="more.py")],
    "case_disclosed_once": [lambda r: copy(r.disclosure)],
    "scope_name_once_per_study": [lambda r: copy(r.scope)],
    "case_release_name_once_per_study": [lambda r: copy(r.case_release)],
    "case_once_per_release": [lambda r: copy(r.released_case)],
    "case_release_keeps_its_cases": [lambda r: copy(r.released_case, case=r.unreleased_case)],
    "case_release_holds_its_studys_cases": [
        lambda r: r.study.case_releases.create(name="v2", size=1).cases.add(r.other.case)
    ],
    "case_run_once_per_release": [lambda r: copy(r.case_run)],
    "case_attempted_once_per_run": [lambda r: copy(r.attempt)],
    "attempt_within_its_runs_release": [lambda r: copy(r.attempt, case=r.unreleased_case)],
    "step_number_once_per_attempt": [lambda r: copy(r.step)],
    "file_version_once_per_attempt": [lambda r: copy(r.file_version)],
    "submission_for_its_attempts_case": [
        lambda r: copy(
            r.submission,
            case=r.unreleased_case,
            attempt=r.case_release.runs.create(fingerprint="two").attempts.create(case=r.case),
        )
    ],
    "submission_has_an_answer_if_handed_in": [
        lambda r: copy(r.submission, attempt=None, answer_json=""),
        lambda r: copy(r.submission, attempt=None, ending="time"),
    ],
    "submission_file_once": [lambda r: copy(r.submission_file)],
    "submission_keeps_its_files": [lambda r: copy(r.submission_file, path="more.txt")],
    "grade_by_a_key_for_the_same_office": [lambda r: copy(r.grade, key=r.unreleased_case.key)],
}
