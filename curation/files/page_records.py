"""Reading pages: from a table of them, a source index, or the authors' corpus database."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from sys import getsizeof

from civi.addresses import checked_url
from civi.errors import Refused
from civi.files.columns import keyed, read_link, read_moment, read_objects, settle_dates, structured
from civi.files.problems import each, reading
from civi.files.sources import Source
from civi.languages import parse_language
from civi.tables import Row, Sheet, memory
from civi.tables.rows import as_text
from curation.extraction import Extracted, NotContent, extract, from_text
from curation.files.placing import PLACE_COLUMNS, Stated, read_place
from curation.files.structure import with_structure
from curation.models import Page
from curation.models.pages import address_key

MAX_SAVED_FILE = 25 * 1024 * 1024
URL_HEADERS = ("url", "source_url", "source_uri")
LANGUAGE_HEADERS = ("language", "lang", "language_code")
_DATE_HEADERS = ("taken_at", "fetch_timestamp")
_FROM_EXTRA_JSON = PLACE_COLUMNS | {"institution_short_name", "province", "label", *LANGUAGE_HEADERS}


@dataclass(slots=True)
class Version:
    """What a page said at one time, or why its saved file gives no text."""

    extracted: Extracted | NotContent
    content: bytes
    taken_at: datetime | None
    final_url: str
    lost_structure: bool = False


@dataclass(slots=True)
class PageRecord:
    row: Row
    url: str
    key: str
    title: str
    stated: Stated
    status: str = Page.Status.SELECTED
    version: Version | None = None
    earlier: Sequence[Version] = ()
    language: str = ""


@lru_cache(maxsize=1024)
def read_address(text: str) -> tuple[str, str]:
    """The address and its key. A page's questions come together, so few are worked out twice."""
    url = checked_url(text)
    return url, address_key(url)


def read_language(row: Row) -> str:
    with reading(row, *LANGUAGE_HEADERS):
        return parse_language(row.get(*LANGUAGE_HEADERS))


def read_pages(sheet: Sheet, source: Source) -> list[PageRecord]:
    settle_dates(sheet.rows, *_DATE_HEADERS)
    return each(sheet.rows, lambda row: _read_page(row, source))


def read_index(sheet: Sheet, source: Source) -> list[PageRecord]:
    """A source index's pages, each with its institution's and country's fields, numbered as rows."""
    rows: list[Row] = []
    for index in sheet.rows:
        for institution in _listed_in(index, "institutions"):
            for page in _listed_in(institution, "pages"):
                values = index.values | institution.values | page.values
                memory.add(sheet.file, size=getsizeof(values))
                rows.append(replace(page, number=len(rows) + 1, values=values))
    return read_pages(replace(sheet, rows=rows), source)


def _listed_in(row: Row, column: str) -> list[Row]:
    if row.raw(column) is None:
        raise row.problem(column, "This must be a list of objects.")
    return read_objects(row, column)


def read_corpus(sheet: Sheet, source: Source) -> list[PageRecord]:
    """A corpus's documents as pages. One may lack a place, which an index or a question then gives."""

    def read(row: Row) -> PageRecord:
        extra = structured(row.raw("extra_json") or {})
        if not isinstance(extra, dict):
            raise row.problem("extra_json", "This must be a JSON object.")
        place = {key: value for key, value in keyed(extra).items() if key in _FROM_EXTRA_JSON}
        return _read_page(replace(row, values=place | row.values), source, needs_division=False)

    settle_dates(sheet.rows, *_DATE_HEADERS)
    return each(sheet.rows, read)


def _read_page(row: Row, source: Source, *, needs_division: bool = True) -> PageRecord:
    with reading(row, *URL_HEADERS):
        url, key = read_address(read_link(row, *URL_HEADERS))
    stated = read_place(row, needs_division=needs_division)
    page = PageRecord(row, url, key, row.get("title", "label", "page_title"), stated, language=read_language(row))
    page.status = row.get("status").lower() or page.status
    if page.status not in Page.Status.values:
        raise row.problem("status", f"“{page.status[:60]}” is not one of {', '.join(Page.Status.values)}.")
    page.version = _read_version(row, page, source)
    earlier = (_read_version(entry, page, source) for entry in read_objects(row, "earlier_versions"))
    page.earlier = list(filter(None, earlier))
    return page


def _read_version(row: Row, page: PageRecord, source: Source) -> Version | None:
    name, text = row.get("file"), as_text(row.raw("full_text", "text"))
    taken_at = read_moment(row, *_DATE_HEADERS)
    if not (name or text):
        return None
    with reading(row, "final_url"):
        final_url = row.get("final_url") and checked_url(read_link(row, "final_url"))
    with reading(row, "file"):
        content = _saved_file(source, name) if name else b""
    try:
        extracted = extract(content, url=page.url) if name else from_text(text, title=page.title)
    except NotContent as problem:
        return Version(problem, content, taken_at, final_url)
    if name or not (structure := structured(row.raw("structure"))):
        return Version(extracted, content, taken_at, final_url)
    with reading(row, "structure"):
        laid_out = with_structure(extracted, text, structure)
    return Version(laid_out or extracted, content, taken_at, final_url, lost_structure=not laid_out)


def _saved_file(source: Source, name: str) -> bytes:
    path = source.saved_page(name)
    if path.stat().st_size > MAX_SAVED_FILE:
        raise Refused(f"“{name}” is larger than {MAX_SAVED_FILE // 1024**2} MB.")
    memory.add(name, size=4 * path.stat().st_size)
    return path.read_bytes()
