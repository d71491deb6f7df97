"""Validation's constraints across tables."""

from civi.cross_table import FixedList, Same
from validation.models import Drift, Question, Release, ReleasedQuestion, Verdict

CONSTRAINTS = [
    Same("question_on_its_studys_page", Question, "page__study", "study"),
    Same("question_on_its_pages_snapshot", Question, "snapshot__page", "page"),
    Same("drift_on_its_questions_page", Drift, "snapshot__page", "question__page"),
    Same("verdict_by_a_member_of_the_study", Verdict, "validator__study", "question__study"),
    FixedList("release_keeps_its_questions", Release, "questions"),
    Same("release_holds_its_studys_questions", ReleasedQuestion, "question__study", "release__study"),
]
