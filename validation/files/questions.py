"""Storing imported questions."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from itertools import groupby
from operator import attrgetter

from civi.addresses import host_of
from civi.errors import Refused
from civi.files.batches import Batch
from civi.files.problems import each, listed, reading
from civi.inserting import insert_rows
from civi.models import Study
from civi.tables import Row
from civi.text import counted, normalise_space
from civi.words import SearchableText
from curation.domains.matching import bare_host
from curation.files.pages import StudyPages
from curation.models import DomainRule, Snapshot
from validation.drift import check_page
from validation.files.finding import ID_HEADERS, spellings_in
from validation.files.question_records import QuestionRecord
from validation.files.wording import REFERENCE_HEADERS
from validation.former_places import ids_after_merges
from validation.models import Form, Question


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
    imported_prompt_version: str
    validated_elsewhere: bool
    revision_kind: str
    revision_note: str
    stem: str
    options: list[str]
    answer: str
    quotes: list[str]
    origin: str = Question.Origin.IMPORTED.value
    revision: int = 1
    revises_id: int | None = None
    snapshot_id: int | None = None
    quotes_found: bool | None = None
    id: int = 0
    form: str = Form.CHOICE.value
    reference: str = ""
    language: str = ""


_FIELDS = [field.name for field in fields(Revision)]


def store_questions(batch: Batch, records: list[QuestionRecord]) -> None:
    """Store questions and their pages. A known id with other wording becomes a new revision."""
    pages = StudyPages(batch)
    each((revision.source for record in records for revision in (*record.earlier, record)), pages.add)
    pages.save()
    store = _Store(batch, pages)
    each(records, store.add)
    store.save()
    if both := [record.code for record in records if record.answer and record.source.row.get(*REFERENCE_HEADERS)]:
        batch.notes.append(
            f"Imported as multiple choice, without the reference answer that they also have: {listed(both)}."
        )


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
        self._seen: dict[tuple[int, str, int], tuple[Row, Revision]] = {}
        self._new: list[Revision] = []
        self._twice: list[str] = []
        self._now_validated: list[Revision] = []
        self._relabelled: dict[str, list[int]] = defaultdict(list)
        self._sources: set[tuple[str, int]] = set()

    def add(self, record: QuestionRecord) -> None:
        row, question, position = record.source.row, self._question(record), len(record.earlier)
        identity = question.jurisdiction_id, question.code
        if seen := self._seen.get((*identity, position)):
            return self._repeated(row, question, *seen)
        self._seen[*identity, position] = row, question
        held = self._revisions[identity]
        outcome = "revised" if held else "added"
        self._add_earlier(record, held)
        if same := [other for other in held[position:] if _says_the_same(question, other)]:
            record.stored = same[0]
            return self._known(same[-1], record.language)
        if len(held) > position:  # What the row says of its standing was said of another wording.
            question = replace(question, validated_elsewhere=False, revision_kind="", revision_note="")
        question.validated_elsewhere |= self._batch.validated
        record.stored = self._append(question, held)
        return self._batch.count("questions", outcome)

    def _add_earlier(self, record: QuestionRecord, held: list[Revision]) -> None:
        """Add a question's earlier revisions. Verdicts name them by number, so those held must match the file's."""
        for position, earlier in enumerate(record.earlier):
            revision = self._question(earlier)
            earlier.stored = held[position] if position < len(held) else self._append(revision, held)
            if not _says_the_same(revision, earlier.stored):
                raise record.source.row.problem(
                    "earlier_revisions",
                    f"Revision {position + 1} of “{record.code}” is worded otherwise in this study. "
                    "Clear this to import the latest wording alone.",
                )

    def _append(self, question: Revision, held: list[Revision]) -> Revision:
        held.append(question)
        self._new.append(question)
        question.revision = len(held)
        return question

    def _known(self, question: Revision, language: str) -> None:
        """Count a question that the study has. One sent back or repaired here is never marked as validated."""
        if relabelled := language not in ("", question.language):
            question.language = language
            self._relabelled[language].append(question.id)
        if self._batch.validated and not (question.validated_elsewhere or question.revision_kind):
            self._now_validated.append(question)
        elif not relabelled:
            self._batch.count("questions", "unchanged")

    def _question(self, record: QuestionRecord) -> Revision:
        row, page = record.source.row, self._pages.by_key[record.source.key]
        institution, cell = self._pages.placer.place(row, record.source.stated, page)
        self._sources.add((record.source.url, institution.jurisdiction_id))
        changed = ids_after_merges(record.code, spellings_in(row), institution.jurisdiction)
        return Revision(
            study_id=self._batch.study.pk,
            cell_id=cell.pk,
            jurisdiction_id=institution.jurisdiction_id,
            institution_id=institution.pk,
            page_id=page.pk,
            code=next((one for one in changed if (institution.jurisdiction_id, one) in self._revisions), record.code),
            model=row.get("model_used"),
            imported_prompt_version=row.get("prompt_version"),
            validated_elsewhere=record.validated_elsewhere,
            revision_kind=record.revision_kind,
            revision_note=row.get("revision_note"),
            stem=record.stem,
            options=record.options,
            answer=record.answer,
            quotes=record.quotes,
            form=(Form.OPEN if record.reference else Form.CHOICE).value,
            reference=record.reference,
            language=record.language or page.language,
        )

    def _repeated(self, row: Row, question: Revision, first_row: Row, first: Revision) -> None:
        """Skip a question that the files hold twice, as on two sheets. Refuse it if the two differ."""
        if not first.quotes:
            first.quotes = question.quotes
        if not _says_the_same(question, first):
            with reading(row, *ID_HEADERS):
                raise Refused(f"“{question.code}” is another question in the same jurisdiction at {first_row.where}.")
        self._twice.append(question.code)

    def _attach(self, question: Revision) -> None:
        """Attach a question to the latest snapshot of its page that holds its quotes, or else to the latest."""
        versions = self._snapshots.get(question.page_id, [])
        question.snapshot_id = versions[0] if versions else None
        if versions and question.quotes:
            quotes = [normalise_space(quote) for quote in question.quotes]
            holding = next((pk for pk in versions if all(quote in self._text(pk) for quote in quotes)), None)
            question.snapshot_id, question.quotes_found = holding or versions[0], holding is not None

    def _check_drift(self) -> None:
        """Mark as stale the questions whose quotes are only in an earlier snapshot."""
        for page in {
            question.page_id
            for question in self._new
            if question.snapshot_id and question.snapshot_id != self._snapshots[question.page_id][0]
        }:
            check_page(Snapshot.objects.get(pk=self._snapshots[page][0]))

    def _insert(self) -> None:
        """Insert the new questions in order of revision, because each refers to the one before it."""
        for number, group in groupby(sorted(self._new, key=attrgetter("revision")), attrgetter("revision")):
            questions = {(question.jurisdiction_id, question.code): question for question in group}
            for identity, question in questions.items():
                question.revises_id = self._revisions[identity][number - 2].id if number > 1 else None
            insert_rows(Question, [name for name in _FIELDS if name != "id"], map(vars, questions.values()))
            stored = self._batch.study.questions.filter(revision=number).values_list("pk", "jurisdiction", "code")
            for pk, jurisdiction, code in stored:
                self._revisions[jurisdiction, code][number - 1].id = pk

    def save(self) -> None:
        for question in sorted(self._new, key=lambda question: question.page_id):
            self._attach(question)
        self._insert()
        self._check_drift()
        if self._twice:
            self._batch.count("questions", "skipped", len(self._twice))
            self._batch.notes.append(f"Given more than once, and imported once: {listed(self._twice)}.")
        if labelled := sum(question.validated_elsewhere for question in self._new) * (not self._batch.validated):
            self._batch.notes.append(
                f"Labelled as validated elsewhere, as the file says: {counted(labelled, 'question')}."
            )
        for language, ids in self._relabelled.items():
            _update(ids, language=language)
            self._batch.count("questions", "given a language", len(ids))
        if self._relabelled and self._batch.study.releases.exists():
            self._batch.notes.append("Releases keep the languages that they were frozen with. Freeze a new one.")
        _update([question.id for question in self._now_validated], validated_elsewhere=True)
        self._batch.count("questions", "marked as validated elsewhere", len(self._now_validated))
        DomainRule.objects.bulk_create(
            [
                DomainRule(study=self._batch.study, host=host, jurisdiction_id=place, origin=DomainRule.Origin.CURATED)
                for host, place in sorted({(bare_host(host_of(url)), place) for url, place in self._sources})
            ],
            ignore_conflicts=True,
        )


def _update(ids: list[int], **values: object) -> None:
    for start in range(0, len(ids), 900):
        Question.objects.filter(pk__in=ids[start : start + 900]).update(**values)


def _comparable_text(snapshot_id: int) -> SearchableText:
    return SearchableText(Snapshot.objects.values_list("text", flat=True).get(pk=snapshot_id))


def _as_read(text: str) -> str:
    """Text normalised for comparison: spreadsheets change white space, and some programs decompose accents."""
    return unicodedata.normalize("NFC", normalise_space(text))


def _says_the_same(question: Revision, other: Revision) -> bool:
    """Whether two revisions have the same content. Quotes are compared only if the file gives some."""

    def same(first: list[str], second: list[str]) -> bool:
        return first == second or list(map(_as_read, first)) == list(map(_as_read, second))

    return (
        (question.answer, question.page_id, question.cell_id) == (other.answer, other.page_id, other.cell_id)
        and same([question.stem, *question.options, question.reference], [other.stem, *other.options, other.reference])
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
