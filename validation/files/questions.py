"""Reading questions, in our formats and the authors'."""

from collections import defaultdict
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path

from civi.addresses import host_of
from civi.errors import Refused
from civi.files.importing import Batch, each, listed, reading, required
from civi.files.inserting import insert_rows
from civi.models import Study
from civi.tables import Row, Sheet
from civi.text import counted, normalise_space
from curation.domains.matching import bare_host
from curation.files.pages import PageRecord, StudyPages, read_address
from curation.files.placing import PLACE_COLUMNS, read_place
from curation.models import DomainRule, Snapshot
from validation.checks import structural_fault
from validation.drift import check_page
from validation.files.finding import ID_HEADERS
from validation.files.wording import (
    ANSWER_HEADERS,
    OPTION_COLUMNS,
    QUOTE_HEADERS,
    STEM_HEADERS,
    read_quotes,
    read_wording,
)
from validation.letters import parse_letters
from validation.models import Question

MAX_ID = 200
URL_HEADERS = ("source_url", "url")
COLUMNS = PLACE_COLUMNS.union(
    ID_HEADERS, STEM_HEADERS, OPTION_COLUMNS, ANSWER_HEADERS, QUOTE_HEADERS, ["options", "source_url", "page_title"]
)


@dataclass(slots=True)
class QuestionRecord:
    source: PageRecord
    code: str
    stem: str
    options: list[str]
    answer: str
    quotes: list[str]


@dataclass
class Revision:
    """The fields of a `Question` that an import reads or sets. Models would take most of its time to build."""

    study_id: int
    cell_id: int
    jurisdiction_id: int
    institution_id: int
    page_id: int
    code: str
    model: str
    validated_elsewhere: bool
    stem: str
    options: list[str]
    answer: str
    quotes: list[str]
    origin: str = Question.Origin.IMPORTED.value
    revision: int = 1
    revises_id: int | None = None
    revision_kind: str = ""
    snapshot_id: int | None = None
    quotes_found: bool | None = None
    id: int = 0


_FIELDS = [field.name for field in fields(Revision)]


def holds_questions(sheet: Sheet) -> bool:
    return any(header in sheet.columns for header in STEM_HEADERS)


def read_questions(sheet: Sheet, folder: Path) -> list[QuestionRecord]:
    for aliases in (ID_HEADERS, ANSWER_HEADERS, URL_HEADERS):
        sheet.require(*aliases)
    return each(sheet.rows, _read_question)


def _read_question(row: Row) -> QuestionRecord:
    with reading(row, *ID_HEADERS):
        if len(code := required(row, *ID_HEADERS)) > MAX_ID:
            raise Refused(f"An id may have at most {MAX_ID} characters.")
    with reading(row, *ANSWER_HEADERS):
        if not (answer := parse_letters(row.raw(*ANSWER_HEADERS) or "")):
            raise Refused("No option is marked correct.")
    with reading(row, *URL_HEADERS):
        url, key = read_address(required(row, *URL_HEADERS))
    with reading(row, *STEM_HEADERS):
        required(row, *STEM_HEADERS)
    blank_options = [column for column in OPTION_COLUMNS if not row.get(column)] if "option_a" in row.values else []
    with reading(row, "options", *blank_options, *([] if "option_a" in row.values else STEM_HEADERS), "option_a"):
        stem, options = read_wording(row)
        if fault := structural_fault(stem=stem, options=options, answer=answer):
            raise Refused(fault)
    source = PageRecord(row, url, key, row.get("page_title"), read_place(row))
    return QuestionRecord(source, code, stem, options, answer, read_quotes(row))


def store_questions(batch: Batch, records: list[QuestionRecord]) -> None:
    """A known id with other wording becomes a new revision, because questions never change."""
    pages = StudyPages(batch)
    each((record.source for record in records), pages.add)
    pages.save()
    store = _Store(batch, pages)
    each(records, store.add)
    store.save()


class _Store:
    def __init__(self, batch: Batch, pages: StudyPages) -> None:
        self._batch, self._pages = batch, pages
        self._revisions: dict[tuple[int, str], list[Revision]] = defaultdict(list)
        for values in batch.study.questions.order_by("revision").values_list(*_FIELDS):
            question = Revision(*values)
            self._revisions[question.jurisdiction_id, question.code].append(question)
        self._snapshots: dict[int, list[int]] = defaultdict(list)
        versions = Snapshot.objects.filter(page__study=batch.study).order_by("-version")
        for page, snapshot in versions.values_list("page", "pk"):
            self._snapshots[page].append(snapshot)
        self._text = lru_cache(maxsize=1024)(_comparable_text)
        self._seen: dict[tuple[int, str], tuple[Row, Revision]] = {}
        self._new: list[Revision] = []
        self._now_validated: list[int] = []
        self._sources: set[tuple[str, int]] = set()

    def add(self, record: QuestionRecord) -> None:
        row, question = record.source.row, self._question(record)
        identity = question.jurisdiction_id, question.code
        self._sources.add((record.source.url, question.jurisdiction_id))
        if identity in self._seen:
            return self._repeated(row, question, *self._seen[identity])
        self._seen[identity] = row, question
        earlier = self._revisions.get(identity, [])
        if same := next((other for other in reversed(earlier) if _says_the_same(question, other)), None):
            # What was sent back or repaired here needs fresh verdicts, whatever file is imported again.
            if self._batch.validated and not (same.validated_elsewhere or same.revision_kind):
                self._now_validated.append(same.id)
            else:
                self._batch.count("questions", "unchanged")
            return None
        if earlier:
            question.revises_id, question.revision = earlier[-1].id, earlier[-1].revision + 1
        self._batch.count("questions", "revised" if earlier else "added")
        self._new.append(question)
        return None

    def _question(self, record: QuestionRecord) -> Revision:
        page = self._pages.by_key[record.source.key]
        institution, cell = self._pages.placer.place(record.source.row, record.source.stated, page)
        return Revision(
            study_id=self._batch.study.pk,
            cell_id=cell.pk,
            jurisdiction_id=institution.jurisdiction_id,
            institution_id=institution.pk,
            page_id=page.pk,
            code=record.code,
            model=record.source.row.get("model_used"),
            validated_elsewhere=self._batch.validated,
            stem=record.stem,
            options=record.options,
            answer=record.answer,
            quotes=record.quotes,
        )

    def _repeated(self, row: Row, question: Revision, first_row: Row, first: Revision) -> None:
        """A workbook may hold a question twice: on its division's sheet, and on a sheet of them all."""
        if not first.quotes:
            first.quotes = question.quotes
        if not _says_the_same(question, first):
            with reading(row, *ID_HEADERS):
                raise Refused(f"“{question.code}” is another question in the same jurisdiction at {first_row.where}.")
        self._batch.count("questions", "skipped")

    def _attach(self, question: Revision) -> None:
        """To the latest version of its page that holds its quotes, or else to the latest."""
        versions = self._snapshots.get(question.page_id, [])
        question.snapshot_id = versions[0] if versions else None
        if versions and question.quotes:
            quotes = [normalise_space(quote) for quote in question.quotes]
            holding = next((pk for pk in versions if all(quote in self._text(pk) for quote in quotes)), None)
            question.snapshot_id, question.quotes_found = holding or versions[0], holding is not None

    def _check_drift(self) -> None:
        """A question that took an earlier version of its page has a quote that the latest has lost."""
        for page in {
            question.page_id
            for question in self._new
            if question.snapshot_id and question.snapshot_id != self._snapshots[question.page_id][0]
        }:
            check_page(Snapshot.objects.get(pk=self._snapshots[page][0]))

    def save(self) -> None:
        for question in sorted(self._new, key=lambda question: question.page_id):
            self._attach(question)
        insert_rows(Question, [name for name in _FIELDS if name != "id"], map(vars, self._new))
        self._check_drift()
        for start in range(0, len(self._now_validated), 900):
            Question.objects.filter(pk__in=self._now_validated[start : start + 900]).update(validated_elsewhere=True)
        self._batch.count("questions", "marked as validated elsewhere", len(self._now_validated))
        DomainRule.objects.bulk_create(
            [
                DomainRule(study=self._batch.study, host=host, jurisdiction_id=place, origin=DomainRule.Origin.CURATED)
                for host, place in sorted({(bare_host(host_of(url)), place) for url, place in self._sources})
            ],
            ignore_conflicts=True,
        )


def _comparable_text(snapshot_id: int) -> str:
    return normalise_space(Snapshot.objects.values_list("text", flat=True).get(pk=snapshot_id))


def _says_the_same(question: Revision, other: Revision) -> bool:
    """White space aside, which spreadsheets change. A file without quotes says nothing against the ones held."""

    def same(first: list[str], second: list[str]) -> bool:
        return first == second or list(map(normalise_space, first)) == list(map(normalise_space, second))

    return (
        (question.answer, question.page_id, question.cell_id) == (other.answer, other.page_id, other.cell_id)
        and same([question.stem, *question.options], [other.stem, *other.options])
        and (not question.quotes or same([" ".join(question.quotes)], [" ".join(other.quotes)]))
    )


def note_lost_quotes(batch: Batch) -> None:
    if batch.holds("questions") or batch.holds("snapshots"):
        batch.notes += lost_quotes_notes(batch.study)


def lost_quotes_notes(study: Study) -> list[str]:
    lost = study.questions.filter(origin=Question.Origin.IMPORTED, revised_by=None, quotes_found=False)
    if not (codes := list(lost.order_by("pk").values_list("code", flat=True))):
        return []
    return [
        f"Kept and marked, with a quote that is not on the page: {counted(len(codes), 'question')} "
        f"({listed(codes, 10)}). Failures on them stay undiagnosed."
    ]
