import json
import shutil

import pytest
from django.core.management import CommandError

from casework.checks import OfficeChecker
from casework.grading.grades import latest_grades, record_manual_result
from casework.grading.submitting import freeze_submission
from casework.grading.tasks import grade_now
from casework.models import CaseRun, Grade, Submission
from tests.casework.factories import CHECKS, FILES, REFERENCE, add_case, make_packet, release_cases

WRONG = REFERENCE | {"amount": 1500}
CORRECTED = [CHECKS[0], CHECKS[1] | {"expect": 1500}]
MEMO = {"id": "memo", "type": "file", "path": "memo.txt", "contains": ["paid"]}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def grade(civi, study, folder):
    release_cases(study, [*map(make_packet, "abcd"), make_packet("memo", checks=[*CHECKS, MEMO])])

    def run(*rows, options=(), text=None):
        (folder / "out.jsonl").write_text("\n".join(map(json.dumps, rows)) if text is None else text)
        return civi("cases", "grade", folder / "out.jsonl", "--model", "theirs", *options)

    return run


def statuses():
    return dict(latest_grades(Submission.objects.all()).values_list("submission__case__code", "status"))


def test_missing_is_incomplete_and_malformed_is_failed(grade):
    rows = [
        {"id": "a", "submission": REFERENCE},
        {"id": "b", "submission": "I pay 1250"},
        {"id": "c", "submission": None},
    ]
    assert "1 passed, 2 failed, 2 incomplete, 0 awaiting review, 0 unscored" in (output := grade(*rows))
    assert "b is malformed. The submission must be a JSON object." in output
    assert statuses() == {"a": "passed", "b": "failed", "c": "failed", "d": "incomplete", "memo": "incomplete"}


def test_the_same_submissions_add_nothing_and_others_replace_nothing(grade):
    rows = [{"id": "a", "submission": REFERENCE}, {"id": "b", "submission": WRONG}]
    grade(*rows)
    assert "already stored" in grade(text="\ufeff" + json.dumps(rows[::-1], indent=2, sort_keys=True))
    with pytest.raises(CommandError, match=r"never replaced.*--repeat 2"):
        grade(rows[0])
    assert (CaseRun.objects.count(), Grade.objects.count()) == (1, 5)
    grade(rows[0], options=["--repeat", 2])
    assert CaseRun.objects.count() == 2


def test_a_table_holds_the_submission_as_json_text(grade):
    assert "1 passed" in grade(text='ID;Submission\r\na;"{""decision"":\xa0""pay"", ""amount"": 1250}"\r\n')


def test_files_come_from_a_folder_or_a_zip(grade, civi, folder):
    (folder / "memo/outbox").mkdir(parents=True)
    (folder / "memo/outbox/memo.txt").write_text("It is PAID.")
    assert "1 passed" in grade({"id": "memo", "submission": REFERENCE, "files": "memo"})
    archive = shutil.make_archive(folder, "zip", folder)
    assert "already stored" in civi("cases", "grade", archive, "--model", "theirs")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"id": "memos"}, "row 2.*“memos” is not among.*Did you mean “memo”"),
        ({"id": "a"}, "“a” is also in row 1"),
        ({"id": ""}, "row 2.*missing"),
        ({"files": "../other"}, "beside or below"),
        ({"files": "linked"}, "no link may lead elsewhere"),
        ({"files": "holds-a-link"}, "memo.txt: this is a link"),
        ({"files": "nowhere"}, "no folder “nowhere”"),
        ({"files": ["memo.txt"]}, "one folder"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(grade, folder, row, message):
    (folder.parent / "other").mkdir()
    (folder.parent / "other/memo.txt").write_text("paid")
    (folder / "linked").symlink_to(folder.parent / "other")
    (folder / "holds-a-link").mkdir()
    (folder / "holds-a-link/memo.txt").symlink_to(folder.parent / "other/memo.txt")
    with pytest.raises(CommandError, match=message):
        grade({"id": "a", "submission": REFERENCE}, {"id": "memo", "submission": REFERENCE} | row)
    assert not CaseRun.objects.exists()


def test_a_broken_checker_fails_the_command_until_it_works(grade, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(CommandError, match="1 submission is unscored"):
        patch.setattr(OfficeChecker, "check", lambda *_: 1 / 0)
        grade({"id": "a", "submission": REFERENCE})
    assert "1 passed" in grade({"id": "a", "submission": REFERENCE})


def test_a_corrected_key_regrades_and_both_grades_stay(grade, civi, study):
    grade({"id": "a", "submission": WRONG}, {"id": "b", "submission": WRONG})
    add_case(study, code="a", checks=CORRECTED, reference=WRONG)
    add_case(study, code="b", checks=CORRECTED, reference=WRONG, files=FILES | {"more.txt": b"Another office."})
    output = civi("cases", "regrade")
    assert "a, theirs: failed → passed; amount: failed → passed" in output and "is not used: b." in output
    assert (statuses()["a"], statuses()["b"]) == ("passed", "failed")
    grades = Grade.objects.filter(submission__case__code="a")
    assert len({one.checks_hash for one in grades}) == 2
    assert "Nothing changed" in civi("cases", "regrade") and Grade.objects.count() == 6


def test_new_work_is_graded_by_the_same_key_as_the_stored_work(civi, study):
    case = add_case(study)
    add_case(study, checks=CORRECTED, reference=WRONG)
    assert grade_now(freeze_submission(case=case, answer=WRONG)).status == "failed"
    civi("cases", "regrade")
    assert grade_now(freeze_submission(case=case, answer=WRONG)).status == "passed"


def test_a_new_checker_version_and_a_first_key_regrade(civi, study, monkeypatch):
    grade_now(freeze_submission(case=add_case(study, checks=None), answer=REFERENCE))
    assert "Nothing changed" in civi("cases", "regrade")
    add_case(study)
    assert "unscored → passed" in civi("cases", "regrade")
    monkeypatch.setattr(OfficeChecker, "version", OfficeChecker.version + 1)
    assert "Regraded 1 submission; 0 changed" in civi("cases", "regrade")


@pytest.mark.parametrize(("rubric", "status"), [("It is civil.", "passed"), ("It is short.", "awaiting_review")])
def test_a_reviewed_check_carries_over_unless_its_rubric_changed(civi, study, rubric, status):
    manual = {"id": "tone", "type": "manual", "rubric": "It is civil."}
    submission = freeze_submission(case=add_case(study, checks=[*CHECKS, manual]), answer=WRONG)
    grade_now(submission)
    record_manual_result(submission=submission, check_id="tone", passed=True)
    add_case(study, checks=[*CORRECTED, manual | {"rubric": rubric}], reference=WRONG)
    civi("cases", "regrade")
    assert statuses() == {"case-1": status}
