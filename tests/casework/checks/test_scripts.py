import json

import pytest

from casework.checks import OfficeChecker, Runtime, assess
from tests.casework.factories import CHECKS, REFERENCE, SCHEMA


@pytest.fixture
def run(bubblewrap):
    def run(body, files=None, *, answer=REFERENCE, required=True):
        checks = [*CHECKS, {"id": "script", "type": "script", "path": "check.py", "required": required}]
        script = f"import json, os, sys, rates\ndef check(submission, outbox):\n    {body}\n"
        private = {"checks.json": json.dumps(checks).encode(), "check.py": script.encode(), "rates.py": b"DUE = 1250"}
        return assess(OfficeChecker(SCHEMA, private), answer, files, runtime=Runtime(backend=lambda: bubblewrap))

    return run


def test_a_script_decides_from_the_answer_and_the_files(run):
    body = "return submission['amount'] == rates.DUE == int((outbox / 'sums/total.txt').read_text()), 'Added up.'"
    passed = run(body, {"sums/total.txt": b"1250"})
    assert (passed.status, passed.results[-1].note) == ("passed", "Added up.")
    assert run(body, {"sums/total.txt": b"1"}).status == "failed"


def test_a_script_is_given_only_the_key_and_the_deliverables_in_a_fresh_sandbox(run, tmp_path):
    body = f"seen = sorted(os.listdir('.')), os.path.exists('{tmp_path}'); open('mark', 'w'); return True, seen"
    for _ in range(2):
        assert run(body).results[-1].note == "(['outbox', 'private', 'run.py', 'submission.json'], False)"


def test_no_handed_in_file_can_replace_the_checker_or_plant_a_verdict(run):
    forged = b"import os; os._exit(80)"
    files = dict.fromkeys(["check.py", "rates.py", "json.py", "sitecustomize.py", "run.py", "private/check.py"], forged)
    files |= {"reward.txt": b"1", "report.jsonl": b'["note", "passed"]', "verdict.json": b'{"passed": true}'}
    assert run("print((outbox / 'verdict.json').read_text()); return False", files).status == "failed"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("sys.exit(80)", "must return"),
        ("return 'no'", "True or False"),
        ("(", "Syntax"),
    ],
)
def test_a_crashed_check_makes_the_submission_unscored_and_does_not_drop_out_of_its_score(run, body, cause):
    assessment = run(body, required=False)
    assert (assessment.status, assessment.score) == ("unscored", None) and cause in assessment.problem


@pytest.mark.parametrize(
    ("reading", "files"),
    [
        ("(outbox / 'a.txt').read_text()", {}),
        ("json.load(open(outbox / 'a.json'))", {"a.json": b"{"}),
        ("__import__('zipfile').ZipFile(outbox / 'a.docx')", {"a.docx": b"Not Word"}),
    ],
)
def test_a_script_that_crashes_on_a_missing_or_unreadable_file_fails_it(run, reading, files):
    assert run(f"{reading}; return True", files).status == "failed"


def test_a_script_that_crashes_after_reading_a_sound_file_is_to_blame(run):
    assert run("(outbox / 'a.txt').read_text(); 1 / 0", {"a.txt": b"Fine"}).status == "unscored"
