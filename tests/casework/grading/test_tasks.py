import time

import pytest

from casework.checks import OfficeChecker
from casework.grading import tasks
from casework.grading.grades import latest_grades, needing_grades, record_manual_result, results_of
from casework.grading.submitting import freeze_submission
from casework.grading.tasks import grade_now, start_grading
from casework.models import Grade, Submission
from civi.blobs import store_blob
from civi.errors import Refused
from civi.jobs import control
from civi.jobs.drain import Drain
from tests.casework.factories import CHECKS, REFERENCE, add_case
from tests.casework.sandboxes import needs_bubblewrap, processes_with

SCRIPT = {"id": "script", "type": "script", "path": "check.py"}
MANUAL = {"id": "memo", "type": "manual", "rubric": "The memo is civil."}
# The child's command line shows whether it ever started, and whether it is still there.
ENDLESS = b"import os\ndef check(submission, outbox):\n    os.system('sleep 7654.' + '321')\n"


def grade_all(study, **options):
    waiting = needing_grades(Submission.objects.all()).values_list("pk", flat=True)
    Drain(job=start_grading(study=study, submissions=list(waiting), by=None, foreground=True, **options)).run()
    return list(latest_grades(Submission.objects.all()).order_by("submission"))


def test_each_kind_of_submission_gets_its_status(study):
    case, keyless = add_case(study), add_case(study, code="keyless", checks=None)
    for answer in (REFERENCE, REFERENCE | {"amount": 1500}, {"amount": "\x00\ud800"}, None):
        freeze_submission(case=case, answer=answer)
    freeze_submission(case=case, ending="time")
    freeze_submission(case=keyless, answer=REFERENCE)
    grades = grade_all(study)
    assert [(grade.status, grade.score) for grade in grades] == [
        *[("passed", 1), ("failed", 0.5), ("failed", 0), ("failed", 0), ("incomplete", 0), ("unscored", None)]
    ]
    assert grades[1].outcomes == [["decision", True, True], ["amount", True, False]]
    assert [(result.expected, result.submitted) for result in results_of(grades[1])] == [("pay", "pay"), (1250, 1500)]
    assert grades[4].outcomes == [["decision", True, False], ["amount", True, False]]
    assert not needing_grades(Submission.objects.all())


def test_grading_many_costs_few_queries_each(study, django_assert_max_num_queries):
    case = add_case(study)
    for _ in range(100):
        freeze_submission(case=case, answer=REFERENCE)
    with django_assert_max_num_queries(600):
        assert {grade.status for grade in grade_all(study)} == {"passed"}


def test_a_file_is_graded_from_what_was_frozen(study):
    case = add_case(study, checks=[{"id": "memo", "type": "file", "path": "outbox/memo.txt", "contains": ["1,250"]}])
    for text in (b"Pay $1,250.", b"Pay $11,250."):
        freeze_submission(case=case, answer=REFERENCE, files={"memo.txt": store_blob(text)})
    assert [grade.status for grade in grade_all(study)] == ["passed", "failed"]


def test_what_a_broken_checker_left_unscored_is_tried_again(study, monkeypatch):
    freeze_submission(case=add_case(study), answer=REFERENCE)
    with monkeypatch.context() as patch:
        patch.setattr(OfficeChecker, "check", lambda *_: 1 / 0)
        grade_all(study)
        [grade] = grade_all(study)
    assert (grade.status, grade.score) == ("unscored", None) and "ZeroDivisionError" in grade.problem
    grade_all(study)
    assert list(Grade.objects.order_by("pk").values_list("status", flat=True)) == ["unscored", "passed"]


def test_without_a_sandbox_a_script_is_unscored_and_never_runs(study, monkeypatch, tmp_path):
    def none():
        raise Refused("Install bubblewrap.")

    monkeypatch.setattr(tasks, "sandbox_backend", none)
    case = add_case(study, checks=[SCRIPT], private={"check.py": f"open('{tmp_path}/ran', 'w')".encode()})
    grade = grade_now(freeze_submission(case=case, answer=REFERENCE))
    assert grade.status == "unscored" and "Install bubblewrap" in grade.problem
    assert not list(tmp_path.iterdir())


@needs_bubblewrap
def test_grading_past_its_limit_is_stopped_and_unscored_rather_than_zero(study):
    case = add_case(study, checks=[*CHECKS, SCRIPT], private={"check.py": ENDLESS})
    freeze_submission(case=case, answer=REFERENCE)
    [grade] = grade_all(study, seconds=1)
    assert (grade.status, grade.score) == ("unscored", None) and "limit of 1 s" in grade.problem
    assert not processes_with("7654.321")


@needs_bubblewrap
def test_a_pause_ends_the_script_and_stores_no_grade(study):
    case = add_case(study, checks=[SCRIPT], private={"check.py": ENDLESS})
    submission = freeze_submission(case=case, answer=REFERENCE)
    job, seen = start_grading(study=study, submissions=[submission.pk], by=None, seconds=30, foreground=True), []

    def pause_once_started():
        if processes_with("7654.321"):
            seen.append(time.monotonic())
            control.pause(job=job, by=None)

    Drain(job=job).run(pause_once_started)
    assert seen and not processes_with("7654.321") and not Grade.objects.exists()


def test_a_manual_check_waits_for_its_reviewers(study):
    case = add_case(study, checks=[*CHECKS, MANUAL])
    right, wrong = (freeze_submission(case=case, answer=REFERENCE | {"amount": n}) for n in (1250, 1))
    assert [(grade.status, grade.score) for grade in grade_all(study)] == [("awaiting_review", None), ("failed", 0.5)]
    for _ in range(2):
        grade = record_manual_result(submission=right, check_id="memo", passed=True, note="Both agree.")
    assert (grade.status, grade.score, right.grades.count()) == ("passed", 1, 2)
    assert grade_now(right) == grade
    assert record_manual_result(submission=wrong, check_id="memo", passed=True).status == "failed"
    with pytest.raises(Refused, match="no manual check “amount”"):
        record_manual_result(submission=wrong, check_id="amount", passed=True)
