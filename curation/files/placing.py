"""Where a row belongs: its jurisdiction, institution and cell."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from civi.errors import Refused
from civi.files.batches import Batch
from civi.files.problems import listed, reading, required
from civi.models import Study
from civi.strata import Level, parse_division, parse_level
from civi.tables import Row
from civi.text import counted
from curation.geography import STATES, canonical_country, country_code, name_key
from curation.jurisdictions import cities_without_state
from curation.levels import check_level_names, level_named, own_level_names, usual_level_names
from curation.models import Cell, Institution, Jurisdiction, Page
from curation.places import PlaceNames, Places, city_name, keep_releases

PLACE_FIELDS = (
    *("institution", "short_name", "country", "state", "city", "city_title", "level", "cofog"),
    *("parent", "level_name"),
)
DIVISION_HEADERS = ("cofog", "cell", "cell_name", "category")
PLACE_COLUMNS = frozenset({*PLACE_FIELDS, *DIVISION_HEADERS, "layer"})

_LEVEL_WORDS = {"federal", "national", "state", "provincial", "local", "municipal"}
_MOST_WORDS_IN_A_COUNTRY = 6
_WORDS_LIKE_CODES = {"and", "by", "in", "my", "no", "per", "qa", "to"}

_division = lru_cache(maxsize=256)(parse_division)
_level = lru_cache(maxsize=256)(parse_level)


@dataclass(frozen=True)
class Stated:
    """What a row itself says of its place. The authors' rows give neither country nor level."""

    country: str
    level: Level | None
    state: str
    city: str
    institution: str
    short_name: str
    division: str
    parent: str = ""
    typed_level: str = ""
    """As the row has it. `level` is what the word usually means, but a country may have its own names."""
    level_name: str = ""


def read_place(row: Row, *, needs_division: bool = True) -> Stated:
    level, typed_level = None, row.get("level", "layer")
    with suppress(Refused):
        level = _level(typed_level)
    with reading(row, *DIVISION_HEADERS):
        typed = row.stored(*DIVISION_HEADERS) or (row.sheet if re.match(r"\d\d?\W+[^\W\d]", row.sheet) else "")
        division = _division(typed or required(row, "cofog")) if typed or needs_division else ""
    city, short_name = row.get("city"), row.get("short_name", "institution_short_name")
    if not short_name and (city.islower() or "_" in city or (not typed_level and "state" not in row.values)):
        city, short_name = "", city
    # Models are told a city's formal name. One that no longer goes with the city is left over from an edit.
    if (title := row.get("city_title")) and name_key(city_name(title)) == name_key(city):
        city = title
    state = row.get("state", "province")
    place = row.get("country"), level, state, city, row.get("institution"), short_name, division
    return Stated(*place, row.get("parent"), typed_level, row.get("level_name"))


@lru_cache(maxsize=256)
def place_in_name(file: str, countries: tuple[str, ...] = ()) -> tuple[str, Level | None]:
    """`canada_municipal_qa_pairs (1).xlsx` is local and Canadian. A country is real or among `countries`."""
    known = {name_key(country): country for country in (*STATES, *countries)}
    words = name_key(PurePosixPath(file).stem).split()
    for position, word in enumerate(words):
        if word in _LEVEL_WORDS:
            for start in range(max(position - _MOST_WORDS_IN_A_COUNTRY, 0), position):
                typed = " ".join(words[start:position])
                country = known.get(typed) or known.get(name_key(canonical_country(typed)))
                if country := country or _real_country(typed, is_first=start == 0):
                    return country, parse_level(word)
    return "", None


def _real_country(typed: str, *, is_first: bool) -> str:
    """Many short words are codes, such as "in", "to" and "my", so a code counts only at the start of a name."""
    is_word = len(typed) <= 3 and (not is_first or typed in _WORDS_LIKE_CODES)
    return canonical_country(typed) if country_code(typed) and not is_word else ""


class Placer:
    """Finds a row's institution and cell. Gaps are filled from the file's name, the options, then the known page."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._places = Places(batch.study)

    def can_place(self, row: Row, stated: Stated) -> bool:
        return bool(stated.division) and all(self._country_and_level(row, stated, None))

    def place(self, row: Row, stated: Stated, page: Page | None) -> tuple[Institution, Cell]:
        country, level = self._country_and_level(row, stated, page)
        if not country or not level:
            raise self._unplaced(row, "level" if country else "country")
        # At state level, a `city` that stands alone can only be the state's name.
        short_name = stated.short_name or ("" if stated.state or level != Level.STATE else stated.city)
        names = PlaceNames(country, level, stated.state, stated.city, stated.institution, short_name, stated.parent)
        with reading(row):
            if stated.level_name:
                _adopt_level_name(self._places.country(country), level, stated.level_name)
            return self._places.institution(names), self._places.cell(names, stated.division)

    def _country_and_level(self, row: Row, stated: Stated, page: Page | None) -> tuple[str, Level | None]:
        country, level = stated.country, None
        if not (country and stated.typed_level):
            named, level = place_in_name(row.file, (*self._batch.study.countries, self._batch.country))
            country, level = country or named or self._batch.country, level or self._batch.level
            if page:
                country, level = country or page.cell.country.name, level or Level(page.cell.level)
        if stated.typed_level in Level.values:
            return country, stated.level
        if stated.typed_level:
            with reading(row):
                names = self._places.country(country).level_names if country else {}
            with reading(row, "level", "layer"):
                level = level_named(stated.typed_level, names)
        return country, level

    def _unplaced(self, row: Row, column: str) -> Refused:
        if column in row.values:
            return row.problem(column, "This is missing.")
        asked = "fill in Country and Level" if self._batch.by else "give --country and --level"
        return Refused(
            f"{row.file} does not say which country and level it is for. Import it with its source index, "
            f"name it like canada_municipal_qa_pairs.xlsx, or {asked}."
        )


def _adopt_level_name(country: Jurisdiction, level: Level, name: str) -> None:
    """A name that the study chose itself stays."""
    if country.level_names.get(level) in (None, usual_level_names(country.name).get(level)):
        names = own_level_names(country.level_names | {level.value: name})
        if names != country.level_names:
            check_level_names(names)
            keep_releases(country.study)
            country.level_names = names
            country.save(update_fields=["level_names"])


def note_unknown_states(batch: Batch) -> None:
    names = list(cities_without_state(batch.study).order_by("name").values_list("name", flat=True))
    if names and any(map(batch.holds, ("pages", "questions", "domain rules"))):
        batch.notes.append(
            f"The state is unknown for {counted(len(names), 'city', 'cities')} ({listed(names)}), so no state’s site "
            "counts as authoritative there. Import a domain list, or fill it in under Domain rules."
        )


def _further(place: Jurisdiction) -> list[str]:
    return [place.location.parent, place.lineage[-1].level_names.get(place.level, "")]


class PlaceColumns:
    """The place columns of an export.

    `columns(institution_id, division)` gives a row's `PLACE_FIELDS`, with no query for each.
    """

    def __init__(self, study: Study) -> None:
        bodies = Institution.objects.filter(jurisdiction__study=study).select_related("jurisdiction__parent__parent")
        self._values = {
            body.pk: ([body.name, body.short_name, *place.names, place.title, place.level], _further(place))
            for body in bodies
            for place in [body.jurisdiction]
        }

    def __call__(self, institution_id: int, division: str) -> dict[str, str | None]:
        first, further = self._values[institution_id]
        values = [*first, division, *further]
        return {name: value or None for name, value in zip(PLACE_FIELDS, values, strict=True)}
