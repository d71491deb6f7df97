"""Reading questions."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from civi.addresses import checked_url, host_of
from civi.errors import Refused
from civi.files.importing import Batch, reading
from civi.tables import Row, Sheet
from civi.tables.rows import as_text
from civi.text import counted
from curation.files.pages import PageRecord, add_pages, read_place, required
from curation.models import DomainRule, Snapshot
from curation.models.pages import address_key
from curation.places import Places
from validation.checks import quotes_found, structural_fault
from validation.letters import LETTERS, parse_letters
from validation.models import Question

MAX_ID = 200


@dataclass
class QuestionRecord:
    source: PageRecord
    code: str
    stem: str
    options: list[str]
    answer: str
    quotes: list[str]


def read_questions(sheet: Sheet, folder: Path) -> list[QuestionRecord]:
    return [_read_question(row) for row in sheet.rows]


def _read_question(row: Row) -> QuestionRecord:
    with reading(row, "id"):
        if len(code := required(row, "id")) > MAX_ID:
            raise Refused(f"An id may have at most {MAX_ID} characters.")
    with reading(row, "answer"):
        answer = parse_letters(row.raw("answer") or "")
    with reading(row, "source_url"):
        url = checked_url(required(row, "source_url"))
    stem = row.get("question")
    options = _texts(row.raw("options")) or [row.get(f"option_{letter.lower()}") for letter in LETTERS]
    if fault := structural_fault(stem=stem, options=options, answer=answer):
        raise row.problem("", fault)
    source = PageRecord(row, url, row.get("page_title"), *read_place(row))
    return QuestionRecord(source, code, stem, options, answer, [quote for quote in _texts(row.raw("quotes")) if quote])


def _texts(value: object) -> list[str]:
    return [as_text(item).strip() for item in (value if isinstance(value, list) else [value] if value else [])]


def _wording(question: Question) -> tuple[object, ...]:
    return question.stem, question.options, question.answer, question.quotes, question.page_id


def store_questions(batch: Batch, records: list[QuestionRecord]) -> None:
    """A known id with other wording becomes a new revision, because questions never change."""
    places = Places(batch.study)
    pages = add_pages(batch, places, [record.source for record in records])
    texts = dict(Snapshot.objects.filter(pk__in=batch.study.pages.values("snapshot")).values_list("pk", "text"))
    revisions: dict[tuple[int, str], list[Question]] = defaultdict(list)
    for question in batch.study.questions.order_by("revision"):
        revisions[question.jurisdiction_id, question.code].append(question)

    new, now_validated, hosts = [], [], set()
    for record in records:
        source = record.source
        page = pages[address_key(source.url)]
        with reading(source.row, ""):
            institution, cell = places.institution(source.names), places.cell(source.names, source.division)
        question = Question(
            study=batch.study,
            cell=cell,
            jurisdiction=institution.jurisdiction,
            institution=institution,
            page=page,
            snapshot_id=page.snapshot_id,
            quotes_found=quotes_found(record.quotes, texts[page.snapshot_id]) if page.snapshot_id else None,
            code=record.code,
            origin=Question.Origin.IMPORTED,
            validated_elsewhere=batch.validated,
            stem=record.stem,
            options=record.options,
            answer=record.answer,
            quotes=record.quotes,
        )
        hosts.add((host_of(source.url), institution.jurisdiction_id))
        earlier = revisions[institution.jurisdiction_id, record.code]
        if same := next((other for other in earlier if _wording(other) == _wording(question)), None):
            if batch.validated and not same.validated_elsewhere:
                now_validated.append(same.pk)
            else:
                batch.count("questions", "unchanged")
            continue
        if earlier and earlier[-1].pk is None:
            raise source.row.problem("id", f"“{record.code}” is given twice for {institution.jurisdiction.name}.")
        if earlier:
            question.revises, question.revision = earlier[-1], earlier[-1].revision + 1
        batch.count("questions", "revised" if earlier else "added")
        earlier.append(question)
        new.append(question)

    Question.objects.bulk_create(new)
    marked = Question.objects.filter(pk__in=now_validated).update(validated_elsewhere=True)
    batch.count("questions", "marked as validated elsewhere", marked)
    DomainRule.objects.bulk_create(
        [
            DomainRule(study=batch.study, host=host, jurisdiction_id=jurisdiction, origin=DomainRule.Origin.CURATED)
            for host, jurisdiction in sorted(hosts)
        ],
        ignore_conflicts=True,
    )
    if lost := [question.code for question in new if question.quotes_found is False]:
        listed = ", ".join(lost[:10]) + (", …" if len(lost) > 10 else "")
        batch.notes.append(
            f"Kept and marked, with a quote not on the page: {counted(len(lost), 'question')} ({listed})"
        )
