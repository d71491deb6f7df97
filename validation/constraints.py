"""Validation's constraints across tables."""

from collections.abc import Iterator

from civi.cross_table import CrossTableConstraint, FixedList, Same
from civi.triggers import Trigger
from validation.models import Drift, FormerPlace, Question, Release, ReleasedQuestion, Verdict


class _BodyFixedOnceReleased(CrossTableConstraint):
    """Holds a released question's body and id fixed, unless each of its releases has recorded them."""

    def triggers(self) -> Iterator[Trigger]:
        items, former = ReleasedQuestion._meta.db_table, FormerPlace._meta.db_table
        recorded = f'SELECT 1 FROM "{former}" f WHERE f.release_id = i.release_id AND f.question_id = OLD.id'
        released = f'EXISTS (SELECT 1 FROM "{items}" i WHERE i.question_id = OLD.id AND NOT EXISTS ({recorded}))'
        columns = ("institution_id", "jurisdiction_id", "cell_id", "code")
        moved = f"({' OR '.join(f'OLD.{column} <> NEW.{column}' for column in columns)})"
        event = f"AFTER UPDATE OF {', '.join(columns)}"
        yield Trigger(self.name, event, self.model._meta.db_table, f"{moved} AND {released}", self.name)


CONSTRAINTS = [
    _BodyFixedOnceReleased("released_question_keeps_its_body", Question),
    Same("question_on_its_studys_page", Question, "page__study", "study"),
    Same("question_on_its_pages_snapshot", Question, "snapshot__page", "page"),
    Same("drift_on_its_questions_page", Drift, "snapshot__page", "question__page"),
    Same("verdict_by_a_member_of_the_study", Verdict, "validator__study", "question__study"),
    FixedList("release_keeps_its_questions", Release, "questions"),
    Same("release_holds_its_studys_questions", ReleasedQuestion, "question__study", "release__study"),
]
