"""Reading pages, from a table of them or from a source index."""

from dataclasses import dataclass
from pathlib import Path

from civi.addresses import checked_url
from civi.errors import Refused
from civi.files.importing import Batch, reading
from civi.strata import parse_division, parse_level
from civi.tables import Row, Sheet, header_key
from civi.text import counted
from curation.extraction import Extracted, NotContent, extract, from_text
from curation.models import Page, Snapshot
from curation.models.pages import address_key
from curation.places import PlaceNames, Places
from curation.snapshots import record_problem, store_snapshot, text_digest

PLACE_COLUMNS = frozenset({"institution", "country", "state", "city", "level", "cofog"})
MAX_SAVED_FILE = 25 * 1024 * 1024


@dataclass
class PageRecord:
    row: Row
    url: str
    title: str
    names: PlaceNames
    division: str
    status: str = Page.Status.SELECTED
    content: bytes = b""
    extracted: Extracted | None = None
    problem: NotContent | None = None


def required(row: Row, *aliases: str) -> str:
    if not (value := row.get(*aliases)):
        raise Refused("This is missing.")
    return value


def read_place(row: Row) -> tuple[PlaceNames, str]:
    with reading(row, "country"):
        country = required(row, "country")
    with reading(row, "level"):
        level = parse_level(required(row, "level", "layer"))
    with reading(row, "cofog"):
        division = parse_division(required(row, "cofog", "cell", "cell_name", "category"))
    state, city = row.get("state", "province"), row.get("city")
    return PlaceNames(country, level, state, city, row.get("institution"), row.get("short_name")), division


def read_pages(sheet: Sheet, folder: Path) -> list[PageRecord]:
    return [_read_page(row, folder) for row in sheet.rows]


def read_index(sheet: Sheet, folder: Path) -> list[PageRecord]:
    """An index is a table of pages whose shared columns are written once. Its pages are numbered as rows."""
    records: list[PageRecord] = []
    for index in sheet.rows:
        for institution in _objects(index, "institutions", index.raw("institutions")):
            for page in _objects(index, "pages", institution.get("pages")):
                row = Row(index.file, "", len(records) + 1, index.values | institution | page)
                records.append(_read_page(row, folder))
    return records


def _objects(row: Row, column: str, value: object) -> list[dict[str, object]]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise row.problem(column, "This must be a list of objects.")
    return [{header_key(key): item for key, item in entry.items()} for entry in value]


def _read_page(row: Row, folder: Path) -> PageRecord:
    with reading(row, "url"):
        url = checked_url(required(row, "url"))
    page = PageRecord(row, url, row.get("title", "label"), *read_place(row))
    page.status = row.get("status").lower() or page.status
    if page.status not in Page.Status.values:
        raise row.problem("status", f"“{page.status}” is not one of {', '.join(Page.Status.values)}.")
    if name := row.get("file"):
        with reading(row, "file"):
            page.content = _saved_file(folder, name)
    try:
        if name:
            page.extracted = extract(page.content, url=url)
        elif text := row.get("text"):
            page.extracted = from_text(text, title=page.title)
    except NotContent as problem:
        page.problem = problem
    return page


def _saved_file(folder: Path, name: str) -> bytes:
    path = (folder / name.replace("\\", "/")).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise Refused(f"“{name}” must be beside or below the file that names it.")
    if not path.is_file():
        raise Refused(f"There is no file “{name}”.")
    if path.stat().st_size > MAX_SAVED_FILE:
        raise Refused(f"“{name}” is larger than {MAX_SAVED_FILE // 1024**2} MB.")
    return path.read_bytes()


def add_pages(batch: Batch, places: Places, records: list[PageRecord]) -> dict[str, Page]:
    """Create the pages that are new. Returns all the study's pages by `address_key`."""
    pages = {page.key: page for page in batch.study.pages.all()}
    new = []
    for record in records:
        if (key := address_key(record.url)) not in pages:
            with reading(record.row, ""):
                pages[key] = Page(
                    study=batch.study,
                    cell=places.cell(record.names, record.division),
                    institution=places.institution(record.names),
                    url=record.url,
                    key=key,
                    title=record.title,
                    status=record.status,
                    added_by=batch.by,
                )
            new.append(pages[key])
    Page.objects.bulk_create(new)
    batch.count("pages", "added", len(new))
    return pages


def store_pages(batch: Batch, records: list[PageRecord]) -> None:
    before = batch.tally["pages", "added"]
    pages = add_pages(batch, Places(batch.study), records)
    batch.count("pages", "unchanged", len(records) - (batch.tally["pages", "added"] - before))
    held = set(Snapshot.objects.filter(page__study=batch.study).values_list("page", "sha256"))
    for record in records:
        page = pages[address_key(record.url)]
        if record.extracted and (page.pk, text_digest(record.extracted.text)) not in held:
            method = Snapshot.Method.FILE if record.content else Snapshot.Method.TEXT
            store_snapshot(page=page, extracted=record.extracted, method=method, content=record.content, by=batch.by)
            batch.count("snapshots", "added")
        elif record.problem and not page.snapshot_id:
            record_problem(page_id=page.pk, reason=record.problem.reason, detail=str(record.problem))
            batch.notes.append(f"No snapshot of {record.url}: {record.problem}")
    if unfetched := batch.study.pages.filter(snapshot=None).count():
        batch.notes.append(f"{counted(unfetched, 'page has', 'pages have')} no text yet. `civi snapshot` fetches it.")
