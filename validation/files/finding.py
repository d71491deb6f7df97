"""Which question a row means. Ids repeat across jurisdictions, so optional place columns tell them apart."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from django.db.models import OuterRef, QuerySet, Subquery

from civi.errors import Refused
from civi.files.problems import reading, required
from civi.models import Study
from civi.strata import Level
from civi.tables import Row
from curation.domains.rulebook import spelt_out
from curation.geography import canonical_country, canonical_state, name_key, parents_in
from curation.levels import level_named
from curation.models import Institution, Jurisdiction
from curation.places import city_name
from validation.former_places import former_places, ids_after_merges
from validation.models import Question, Release

ID_HEADERS = ("id", "question_id")
QUESTION_COLUMNS = ("id", "country", "state", "city", "level")
"""What an export writes so that its rows find their questions again."""


def first_written(path: str = "") -> Subquery:
    """A sort key: the id of a question's first revision. `path` leads from the queried model to the question."""
    same = {name: OuterRef(path + name) for name in ("jurisdiction", "code")}
    return Subquery(Question.objects.filter(revision=1, **same).values("pk"))


class _Place(NamedTuple):
    country: str
    state: str
    city: str
    level: str


class QuestionColumns:
    """The columns that name a question in an export.

    `columns(code, jurisdiction_id)` gives a row's `QUESTION_COLUMNS`, with no query for each.

    A question of `release` has the id and place that it was frozen with.
    """

    def __init__(self, study: Study, release: Release | None = None) -> None:
        self._former: dict[tuple[str, int], dict[str, str | None]] = {}
        if release and (former := former_places(release)):
            for pk, code, jurisdiction in release.questions.values_list("pk", "code", "jurisdiction"):
                self._former[code, jurisdiction] = {name: former[pk][name] for name in QUESTION_COLUMNS}
        self.nodes = study.jurisdictions.select_related("parent__parent").in_bulk()
        self.places = {pk: _Place(*node.names, node.level) for pk, node in self.nodes.items()}

    def __call__(self, code: str, jurisdiction_id: int) -> dict[str, str | None]:
        today = {name: value or None for name, value in self.places[jurisdiction_id]._asdict().items()}
        return {"id": code} | today | self._former.get((code, jurisdiction_id), {})


def spellings_in(row: Row) -> list[str]:
    """The names that a row gives its place."""
    return [
        city_name(row.get("city")),
        *parents_in(row.get("parent")),
        row.get("state", "province"),
        row.get("country"),
    ]


def _spell(text: str, nodes: Iterable[Jurisdiction], canonical: Callable[[str], str]) -> bool:
    """Whether it is a spelling of one of these places' names, present or former."""
    key = name_key(canonical(text))
    return any(key == name_key(canonical(name)) for node in nodes for name in (node.name, *node.former_keys))


class QuestionFinder:
    """Finds rows' questions among `questions`."""

    def __init__(self, study: Study, questions: QuerySet[Question]) -> None:
        columns = QuestionColumns(study)
        self._places, self._nodes = columns.places, columns.nodes
        bodies = Institution.objects.filter(jurisdiction__study=study).exclude(short_name="")
        self._short_names = {(pk, name_key(name)) for pk, name in bodies.values_list("jurisdiction", "short_name")}
        self._by_code: dict[str, list[Question]] = defaultdict(list)
        # From the whole study: a renamed question that is not among `questions` must not be taken for its namesake.
        self._places_of_id: dict[str, set[int]] = defaultdict(set)
        if any(node.former_keys for node in self._nodes.values()):
            for code, place in study.questions.values_list("code", "jurisdiction"):
                self._places_of_id[code].add(place)
        for question in questions:
            self._by_code[question.code].append(question)

    def find(self, row: Row) -> Question:
        with reading(row, *ID_HEADERS):
            if question := self.look_up(row):
                return question
            if elsewhere := self._by_code.get(code := row.get(*ID_HEADERS)):
                raise Refused(f"The question “{code}” is not in this row’s place, but in: {self._named(elsewhere)}.")
            raise Refused(
                f"The question “{code}” is not in the study. Import its questions too. From another CIVI study, "
                "export them from the whole study (--all), not from a release."
            )

    def look_up(self, row: Row) -> Question | None:
        """The row's question, or None if there is no such question. A row that could mean several is refused."""
        code = self._id_today(row, required(row, *ID_HEADERS))
        found = [question for question in self._by_code.get(code, []) if self._may_mean(row, question.jurisdiction_id)]
        if len(found) > 1 and row.get("city"):
            found = [question for question in found if self._names_city(row, question.jurisdiction_id)] or found
        if len(found) > 1:  # The study may hold two spellings of a place apart, such as UK and GB.
            found = [question for question in found if self._as_spelt(row, question.jurisdiction_id)] or found
        if len(found) > 1:
            raise Refused(
                f"The question “{code}” is in several jurisdictions ({self._named(found)}). "
                "Add the columns country, state, city and level to say which."
            )
        return found[0] if found else None

    def _id_today(self, row: Row, code: str) -> str:
        """A row from before a merge has the id that its question had then."""
        for place in self._places_of_id.get(code, ()):
            for changed in ids_after_merges(code, spellings_in(row), self._nodes[place]):
                if place in self._places_of_id.get(changed, ()) and self._may_mean(row, place):
                    return changed
        return code

    def _named(self, questions: list[Question]) -> str:
        return "; ".join(sorted(spelt_out(self._places[question.jurisdiction_id][:3]) for question in questions)[:5])

    def _may_mean(self, row: Row, jurisdiction_id: int) -> bool:
        place = self._places[jurisdiction_id]
        country, state, level = row.get("country"), row.get("state", "province"), row.get("level", "layer")
        *within, top = self._nodes[jurisdiction_id].lineage
        # A state or city that the question's own place lacks says nothing against it: a city's state may be unknown.
        return (
            (not country or country == place.country or _spell(country, [top], canonical_country))
            and (not level or level_named(level, top.level_names) == place.level)
            and (
                not (state and place.state)
                or state == place.state
                or _spell(state, within if place.city else within[:1], partial(canonical_state, top.name))
            )
            and (not (row.get("city") and place.city) or self._names_city(row, jurisdiction_id))
        )

    def _as_spelt(self, row: Row, jurisdiction_id: int) -> bool:
        place = self._places[jurisdiction_id]
        given = [(row.get("country"), place.country), (row.get("state", "province"), place.state)]
        return all(name_key(typed) in ("", name_key(name)) for typed, name in given)

    def _names_city(self, row: Row, jurisdiction_id: int) -> bool:
        """Whether the row's `city` is this place or, as in the authors' files, the short name of a body there."""
        place, city = self._places[jurisdiction_id], row.get("city")
        is_short_name = (jurisdiction_id, name_key(city)) in self._short_names
        node = self._nodes[jurisdiction_id]
        keys = [name_key(place.city or place.state), *(node.former_keys if node.level != Level.FEDERAL else ())]
        return is_short_name or name_key(city_name(city)) in keys
