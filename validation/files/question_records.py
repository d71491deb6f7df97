"""Reading questions, in our formats and the authors'."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

from civi.errors import Refused
from civi.files.columns import read_link, read_moment, read_objects, read_truth, structured
from civi.files.problems import each, reading, required
from civi.files.sources import Source
from civi.tables import Row, Sheet
from curation.files.page_records import PageRecord, read_address, read_language
from curation.files.placing import PLACE_COLUMNS, read_place
from validation.checks import open_fault, structural_fault
from validation.files.finding import ID_HEADERS
from validation.files.wording import (
    ANSWER_HEADERS,
    OPTION_COLUMNS,
    QUOTE_HEADERS,
    REFERENCE_HEADERS,
    STEM_HEADERS,
    has_options,
    read_quotes,
    read_wording,
)
from validation.letters import parse_letters
from validation.models import Question
from validation.releases.freezing import MAX_NAME

MAX_ID = 200
URL_HEADERS = ("source_url", "url")
COLUMNS = PLACE_COLUMNS.union(
    *(ID_HEADERS, STEM_HEADERS, OPTION_COLUMNS, ANSWER_HEADERS, REFERENCE_HEADERS, QUOTE_HEADERS),
    ["options", "source_url", "page_title", "revision", "language"],
)
SAME_IN_EVERY_REVISION = ("id", "country", "state", "city", "city_title", "level", "parent", "level_name")


class StatedRelease(NamedTuple):
    frozen_at: datetime
    name: str
    content_hash: str


class AsReleased(NamedTuple):
    jurisdiction: str
    language: str


@dataclass(slots=True)
class QuestionRecord:
    source: PageRecord
    code: str
    stem: str
    options: list[str]
    answer: str
    quotes: list[str]
    validated_elsewhere: bool
    revision_kind: str
    releases: dict[StatedRelease, AsReleased]
    """The releases that hold it, each with its jurisdiction's name and its language at the time."""
    earlier: list["QuestionRecord"] = field(default_factory=list)
    """Its earlier revisions, oldest first."""
    stored: Any = None
    """Its `Revision` in the study, once it is stored."""
    reference: str = ""
    language: str = ""


def holds_questions(sheet: Sheet) -> bool:
    return any(header in sheet.columns for header in STEM_HEADERS)


def read_questions(sheet: Sheet, source: Source) -> list[QuestionRecord]:
    for aliases in (ID_HEADERS, (*ANSWER_HEADERS, *REFERENCE_HEADERS), URL_HEADERS):
        sheet.require(*aliases)
    return each(sheet.rows, _read_question)


def _read_question(row: Row) -> QuestionRecord:
    record = _read_revision(row)
    for entry in read_objects(row, "earlier_revisions"):
        shared = {name: row.raw(name) for name in SAME_IN_EVERY_REVISION} | {"id": record.code}
        record.earlier.append(_read_revision(replace(entry, values=entry.values | shared)))
    return record


def _read_revision(row: Row) -> QuestionRecord:
    with reading(row, *ID_HEADERS):
        if len(code := required(row, *ID_HEADERS)) > MAX_ID:
            raise Refused(f"An id may have at most {MAX_ID} characters.")
    answer, reference = _read_answer(row)
    with reading(row, *URL_HEADERS):
        url, key = read_address(read_link(row, *URL_HEADERS))
    with reading(row, *STEM_HEADERS):
        required(row, *STEM_HEADERS)
    stem, options = _read_open(row, reference) if reference else _read_choices(row, answer)
    if (kind := row.get("revision_kind").lower()) and kind not in Question.Revised.values:
        raise row.problem("revision_kind", f"“{kind[:60]}” is not one of {', '.join(Question.Revised.values)}.")
    source = PageRecord(row, url, key, row.get("page_title"), read_place(row))
    validated, releases = bool(read_truth(row, "validated_elsewhere")), read_objects(row, "releases")
    quotes, language = read_quotes(row), read_language(row)
    released = dict(_read_release(entry, language) for entry in releases)
    return QuestionRecord(
        source, code, stem, options, answer, quotes, validated, kind, released, reference=reference, language=language
    )


def _read_answer(row: Row) -> tuple[str, str]:
    """The gold letters or the reference answer, and "" for the other. A row with letters is multiple choice."""
    given = structured(row.raw(*ANSWER_HEADERS))
    if not given and (reference := row.get(*REFERENCE_HEADERS)):
        if isinstance(row.raw(*REFERENCE_HEADERS), list | dict):
            raise row.problem("reference", "A reference answer must be one text.")
        return "", reference
    if not given and not has_options(row) and not row.values.keys().isdisjoint(REFERENCE_HEADERS):
        raise row.problem("reference", "There is neither a reference answer nor options with an answer.")
    with reading(row, *ANSWER_HEADERS):
        try:
            answer = parse_letters(row.raw(*ANSWER_HEADERS) or "")
        except Refused as refusal:
            hint = " An open question leaves this empty, and has its answer in a column named “reference”."
            raise Refused(f"{refusal}{'' if read_wording(row)[1] else hint}") from None
        if not answer:
            raise Refused("No option is marked correct.")
    return answer, ""


def _read_open(row: Row, reference: str) -> tuple[str, list[str]]:
    stem = row.get(*STEM_HEADERS)
    with reading(row, *REFERENCE_HEADERS):
        if has_options(row):
            raise Refused("There are options too. Keep the reference answer alone, or mark the correct options.")
        if fault := open_fault(stem=stem, reference=reference):
            raise Refused(fault)
    return stem, []


def _read_choices(row: Row, answer: str) -> tuple[str, list[str]]:
    with reading(row, "options", *_at_fault_for_options(row)):
        stem, options = read_wording(row)
        if not options:
            raise Refused("There are no options. Put them in columns “option_a” to “option_h”, or in lines “A. text”.")
        if fault := structural_fault(stem=stem, options=options, answer=answer):
            raise Refused(fault)
    return stem, options


def _at_fault_for_options(row: Row) -> list[str]:
    if "option_a" not in row.values:
        return list(STEM_HEADERS)
    return [*(column for column in OPTION_COLUMNS if not row.get(column)), "option_a"]


def _read_release(entry: Row, language: str) -> tuple[StatedRelease, AsReleased]:
    name, frozen_at = entry.get("name"), read_moment(entry, "frozen_at")
    if not (0 < len(name) <= MAX_NAME and frozen_at):
        raise entry.problem("releases", "This is not as CIVI exports it. Clear it to import the question alone.")
    then = AsReleased(entry.get("jurisdiction"), read_language(entry) if "language" in entry.values else language)
    return StatedRelease(frozen_at, name, entry.get("content_hash")), then
