"""Casework's constraints across tables."""

from casework.models import Case, CaseAttempt, CaseRelease, CaseReview, CityBundle, Grade, Key, ReleasedCase, Submission
from civi.cross_table import FixedList, Same, Within

CONSTRAINTS = [
    FixedList("case_keeps_its_files", Case, "files", "file_count"),
    FixedList("city_keeps_its_files", CityBundle, "files", "file_count"),
    FixedList("key_keeps_its_files", Key, "files", "file_count"),
    FixedList("case_release_keeps_its_cases", CaseRelease, "cases"),
    Same("case_release_holds_its_studys_cases", ReleasedCase, "case__study", "release__study"),
    Within("attempt_within_its_runs_release", CaseAttempt, "case", "run__release__cases"),
    Same("submission_for_its_attempts_case", Submission, "attempt__case", "case"),
    FixedList("submission_keeps_its_files", Submission, "files", "file_count"),
    Same("grade_by_a_key_for_the_same_office", Grade, "key__case__fingerprint", "submission__case__fingerprint"),
    Same("review_of_the_case_that_was_solved", CaseReview, "solution__case", "case"),
    Same("review_by_the_one_who_solved", CaseReview, "solution__validator", "validator"),
]
