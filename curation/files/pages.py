"""Reading pages: from a table of them, a source index, or the authors' corpus database."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from civi.addresses import checked_url
from civi.errors import Refused
from civi.files.importing import Batch, each, listed, reading, required
from civi.files.problems import structured
from civi.files.sources import file_beside
from civi.tables import Row, Sheet, header_key
from civi.text import counted
from curation.extraction import Extracted, NotContent, extract, from_text
from curation.files.placing import Placer, Stated, read_place
from curation.models import Page, Snapshot
from curation.models.pages import address_key
from curation.snapshots import record_problem, store_snapshot, text_digest

MAX_SAVED_FILE = 25 * 1024 * 1024
URL_HEADERS = ("url", "source_url", "source_uri")


@dataclass(slots=True)
class PageRecord:
    row: Row
    url: str
    key: str
    title: str
    stated: Stated
    status: str = Page.Status.SELECTED
    content: bytes = b""
    extracted: Extracted | None = None
    taken_at: datetime | None = None
    problem: NotContent | None = None


@lru_cache(maxsize=1024)
def read_address(text: str) -> tuple[str, str]:
    """The address and its key. A page's questions come together, so few are worked out twice."""
    url = checked_url(text)
    return url, address_key(url)


def read_pages(sheet: Sheet, folder: Path) -> list[PageRecord]:
    return each(sheet.rows, lambda row: _read_page(row, folder))


def read_index(sheet: Sheet, folder: Path) -> list[PageRecord]:
    """An index is a table of pages whose shared columns are written once. Its pages are numbered as rows."""
    pages = [
        index.values | institution | page
        for index in sheet.rows
        for institution in _objects(index, "institutions", index.raw("institutions"))
        for page in _objects(index, "pages", institution.get("pages"))
    ]
    rows = [Row(sheet.file, sheet.name, number, values) for number, values in enumerate(pages, start=1)]
    return read_pages(replace(sheet, rows=rows), folder)


def read_corpus(sheet: Sheet, folder: Path) -> list[PageRecord]:
    """A document need not say where it belongs, if an index or a question does."""

    def read(row: Row) -> PageRecord:
        extra = structured(row.raw("extra_json") or {})
        if not isinstance(extra, dict):
            raise row.problem("extra_json", "This must be a JSON object.")
        place = {key: value for key, value in _keyed(extra).items() if key not in ("file", "status", *URL_HEADERS)}
        return _read_page(replace(row, values=place | row.values), folder, needs_division=False)

    return each(sheet.rows, read)


def _keyed(entry: dict[str, Any]) -> dict[str, Any]:
    return {header_key(key): item for key, item in entry.items()}


def _objects(row: Row, column: str, value: object) -> list[dict[str, Any]]:
    value = structured(value)
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise row.problem(column, "This must be a list of objects.")
    return [_keyed(entry) for entry in value]


def _read_page(row: Row, folder: Path, *, needs_division: bool = True) -> PageRecord:
    with reading(row, *URL_HEADERS):
        url, key = read_address(required(row, *URL_HEADERS))
    stated = read_place(row, needs_division=needs_division)
    page = PageRecord(row, url, key, row.get("title", "label", "page_title"), stated)
    page.status = row.get("status").lower() or page.status
    if page.status not in Page.Status.values:
        raise row.problem("status", f"“{page.status}” is not one of {', '.join(Page.Status.values)}.")
    with reading(row, "taken_at", "fetch_timestamp"):
        page.taken_at = _moment(row.get("taken_at", "fetch_timestamp"))
    if name := row.get("file"):
        with reading(row, "file"):
            page.content = _saved_file(folder, name)
    try:
        if name:
            page.extracted = extract(page.content, url=url)
        elif text := row.get("full_text", "text"):
            page.extracted = from_text(text, title=page.title)
    except NotContent as problem:
        page.problem = problem
    return page


def _moment(text: str) -> datetime | None:
    if not text:
        return None
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise Refused(f"“{text[:60]}” is not a date such as 2026-04-01 or 2026-04-01T09:30:00Z.") from None


def _saved_file(folder: Path, name: str) -> bytes:
    path = file_beside(folder, name)
    if path.stat().st_size > MAX_SAVED_FILE:
        raise Refused(f"“{name}” is larger than {MAX_SAVED_FILE // 1024**2} MB.")
    return path.read_bytes()


class StudyPages:
    """A study's pages by key, as an import adds to them."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self.placer = Placer(batch)
        self.by_key = {page.key: page for page in batch.study.pages.select_related("cell__country")}

    def add(self, record: PageRecord) -> Page:
        """A page that is new gets its id from `save`."""
        if record.key not in self.by_key:
            institution, cell = self.placer.place(record.row, record.stated, None)
            self.by_key[record.key] = Page(
                study=self._batch.study,
                cell=cell,
                institution=institution,
                url=record.url,
                key=record.key,
                title=record.title,
                status=record.status,
                added_by=self._batch.by,
            )
        return self.by_key[record.key]

    def save(self) -> None:
        new = Page.objects.bulk_create(page for page in self.by_key.values() if page.pk is None)
        self._batch.count("pages", "added", len(new))


def store_pages(batch: Batch, records: list[PageRecord]) -> None:
    """A page that the study has keeps its cell, and whatever a curator decided about it."""
    pages = StudyPages(batch)
    left: dict[str, list[str]] = {"are in another cell already": [], "were decided otherwise here": []}
    elsewhere, decided = left.values()

    def store(record: PageRecord) -> None:
        if (page := pages.by_key.get(record.key)) is None:
            pages.add(record)
        elif pages.placer.place(record.row, record.stated, page)[1].pk != page.cell_id:
            elsewhere.append(record.url)
        elif page.status != record.status and (page.revision or page.status == Page.Status.REJECTED):
            decided.append(record.url)
        else:
            batch.count("pages", "changed" if _update(page, record) else "unchanged")

    each(records, store)
    pages.save()
    for reason, urls in left.items():
        batch.count("pages", "skipped", len(urls))
        if urls:
            batch.notes.append(f"Left as they are, because they {reason}: {listed(urls, 3)}")
    _store_texts(batch, pages, records)


def _update(page: Page, record: PageRecord) -> bool:
    selects = (page.status, record.status) == (Page.Status.CANDIDATE, Page.Status.SELECTED)
    if not (selects or (record.title and not page.title)):
        return False
    page.title = page.title or record.title
    if selects:
        page.status, page.revision = record.status, page.revision + 1
    if page.pk:
        page.save(update_fields=["status", "revision", "title"])
    return True


def store_corpus(batch: Batch, records: list[PageRecord]) -> None:
    pages = StudyPages(batch)
    each((record for record in records if pages.placer.can_place(record.row, record.stated)), pages.add)
    pages.save()
    _store_texts(batch, pages, [record for record in records if record.key in pages.by_key])
    if unplaced := [record.url for record in records if record.key not in pages.by_key]:
        batch.count("snapshots", "skipped", len(unplaced))
        batch.notes.append(
            f"Skipped {counted(len(unplaced), 'document')} with no cell ({listed(unplaced, 3)}). "
            "Import the corpus again with, or after, the index or questions that name them."
        )


def _store_texts(batch: Batch, pages: StudyPages, records: list[PageRecord]) -> None:
    held = set(Snapshot.objects.filter(page__study=batch.study).values_list("page", "sha256"))
    for record in records:
        page = pages.by_key[record.key]
        if record.extracted:
            version = page.pk, text_digest(record.extracted.text)
            # An export holds a snapshot's own text, which tidying it once more could change.
            if version in held or (page.pk, text_digest(str(record.row.raw("text")))) in held:
                batch.count("snapshots", "unchanged")
                continue
            held.add(version)
            store_snapshot(
                page=page,
                extracted=record.extracted,
                method=Snapshot.Method.FILE if record.content else Snapshot.Method.TEXT,
                content=record.content,
                by=batch.by,
                taken_at=record.taken_at,
            )
            batch.count("snapshots", "added")
        elif record.problem:
            if not page.snapshot_id and page.problem != record.problem.reason:
                record_problem(page_id=page.pk, reason=record.problem.reason, detail=str(record.problem))
            batch.count("snapshots", "skipped")
            batch.notes.append(f"No snapshot of {record.url}: {record.problem}")


def note_missing_text(batch: Batch) -> None:
    unfetched = batch.study.pages.filter(snapshot=None).exclude(status=Page.Status.REJECTED)
    if batch.holds("pages") and (number := unfetched.count()):
        how = "Fetch it under Curation" if batch.by else "`civi snapshot` fetches it"
        batch.notes.append(
            f"{counted(number, 'page has', 'pages have')} no text yet. {how}. "
            "Models can be evaluated without it; diagnosis and local search need it."
        )
