"""Which question a row means. Ids repeat across jurisdictions, so optional place columns tell them apart."""

from collections import defaultdict
from typing import NamedTuple

from django.db.models import QuerySet

from civi.errors import Refused
from civi.files.importing import reading
from civi.models import Study
from civi.strata import parse_level
from civi.tables import Row
from curation.geography import canonical_country, canonical_state, name_key
from curation.places import city_name
from validation.models import Question

ID_HEADERS = ("id", "question_id")
QUESTION_COLUMNS = ("id", "country", "state", "city", "level")
"""What an export writes so that its rows find their questions again."""


class _Place(NamedTuple):
    country: str
    state: str
    city: str
    level: str


class QuestionColumns:
    """`columns(code, jurisdiction_id)` gives a row's `QUESTION_COLUMNS`, with no query for each."""

    def __init__(self, study: Study) -> None:
        nodes = study.jurisdictions.select_related("parent__parent")
        self.places = {node.pk: _Place(*node.names, node.level) for node in nodes}

    def __call__(self, code: str, jurisdiction_id: int) -> dict[str, str | None]:
        return {"id": code} | {name: value or None for name, value in self.places[jurisdiction_id]._asdict().items()}


class QuestionFinder:
    """Finds rows' questions among `questions`. Errors say that an id is not in `among`, such as "release v1"."""

    def __init__(self, study: Study, questions: QuerySet[Question], *, among: str = "the study") -> None:
        self._among = among
        self._places = QuestionColumns(study).places
        self._by_code: dict[str, list[Question]] = defaultdict(list)
        for question in questions:
            self._by_code[question.code].append(question)

    def find(self, row: Row) -> Question:
        with reading(row, "id"):
            if (question := self.look_up(row)) is None:
                raise Refused(f"The question “{row.get(*ID_HEADERS)}” is not in {self._among}.")
        return question

    def look_up(self, row: Row) -> Question | None:
        """None if there is no such question. A row that could mean several is refused."""
        if not (code := row.get(*ID_HEADERS)):
            raise Refused("This is missing.")
        found = [
            question
            for question in self._by_code.get(code, [])
            if _may_mean(row, self._places[question.jurisdiction_id])
        ]
        if len(found) > 1:
            places = "; ".join(", ".join(filter(None, self._places[q.jurisdiction_id][2::-1])) for q in found[:5])
            raise Refused(
                f"The question “{code}” is in several jurisdictions ({places}). "
                "Add the columns country, state, city and level to say which."
            )
        return found[0] if found else None


def _may_mean(row: Row, place: _Place) -> bool:
    country, state, city = row.get("country"), row.get("state", "province"), row.get("city")
    level = row.get("level", "layer")
    # A state or city that the question's own place lacks says nothing against it: a city's state may be unknown.
    return (
        (not country or name_key(canonical_country(country)) == name_key(place.country))
        and (not level or parse_level(level) == place.level)
        and (not (state and place.state) or name_key(canonical_state(place.country, state)) == name_key(place.state))
        and (not (city and place.city) or name_key(city_name(city)) == name_key(place.city))
    )
