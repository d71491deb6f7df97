"""What a judge, or a person who audits it, is given."""

from django.db.models import QuerySet

from evaluation.agent.anonymising import anonymised
from evaluation.agent.judge import AnswerKey
from validation.models import Form, ReleasedQuestion


def answer_keys(items: QuerySet[ReleasedQuestion]) -> dict[int, AnswerKey]:
    """The answer keys by question id, for those that are open."""
    columns = ("question", "jurisdiction_name", "question__stem", "question__reference", "question__quotes")
    return {
        pk: AnswerKey(jurisdiction, stem, reference, tuple(quotes))
        for pk, jurisdiction, stem, reference, quotes in items.filter(question__form=Form.OPEN).values_list(*columns)
    }


def as_judged(reply: str, key: AnswerKey, *, model: str, reported_model: str | None) -> str:
    return anonymised(reply, names=[model, *(reported_model or "").split(", ")], keep=key.text)
