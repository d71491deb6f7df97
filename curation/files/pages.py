"""Storing imported pages and their text."""

from civi.files.batches import Batch
from civi.files.problems import each, listed
from civi.text import counted
from curation.extraction import Extracted, NotContent
from curation.files.page_records import PageRecord, Version
from curation.files.placing import Placer
from curation.models import Page, Snapshot
from curation.page_languages import set_language
from curation.snapshots import record_problem, store_snapshot, text_digest


class StudyPages:
    """A study's pages by key, as an import adds to them."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self.placer = Placer(batch)
        self.by_key = {page.key: page for page in batch.study.pages.select_related("cell__country")}

    def add(self, record: PageRecord) -> Page:
        """The record's page, made if it is new. A new page gets its id from `save`."""
        if record.key not in self.by_key:
            institution, cell = self.placer.place(record.row, record.stated, None)
            self.by_key[record.key] = Page(
                study=self._batch.study,
                cell=cell,
                institution=institution,
                url=record.url,
                key=record.key,
                title=record.title,
                language=record.language,
                status=record.status,
                added_by=self._batch.by,
            )
        return self.by_key[record.key]

    def save(self) -> None:
        new = Page.objects.bulk_create(page for page in self.by_key.values() if page.pk is None)
        self._batch.count("pages", "added", len(new))


def store_pages(batch: Batch, records: list[PageRecord]) -> None:
    """Store pages and their text. A known page keeps its cell and any curator's decision."""
    pages = StudyPages(batch)
    left: dict[str, list[str]] = {"are in another cell already": [], "were decided otherwise here": []}
    elsewhere, decided = left.values()
    corrected: list[str] = []

    def store(record: PageRecord) -> None:
        if (page := pages.by_key.get(record.key)) is None:
            pages.add(record)
        elif pages.placer.place(record.row, record.stated, page)[1].pk != page.cell_id:
            elsewhere.append(record.url)
        elif page.status != record.status and (page.revision or page.status == Page.Status.REJECTED):
            decided.append(record.url)
        else:
            changes = [_update(page, record), _take_language(page, record)]
            batch.count("pages", "changed" if any(changes) else "unchanged")
            if record.language not in ("", page.language):
                corrected.append(record.url)

    each(records, store)
    pages.save()
    for reason, urls in left.items():
        batch.count("pages", "skipped", len(urls))
        if urls:
            batch.notes.append(f"Left as they are, because they {reason}: {listed(urls, 3)}")
    if corrected:
        batch.notes.append(
            f"These keep the language that they were given before, which a curator can correct: {listed(corrected, 3)}"
        )
    _store_texts(batch, pages, records)


def _take_language(page: Page, record: PageRecord) -> bool:
    """A file overrules what the page declares, but not what a person has said."""
    if record.language in ("", page.language):
        return False
    if page.language and not Snapshot.objects.filter(page=page.pk, signals__language=page.language).exists():
        return False
    set_language(page, record.language)
    return True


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
    flattened = []
    for record in records:
        page, latest = pages.by_key[record.key], record.version
        if latest is None:
            continue
        if isinstance(latest.extracted, Extracted) and (page.pk, text_digest(latest.extracted.text)) in held:
            batch.count("snapshots", "unchanged")
            continue
        # Versions are numbered as they come, so earlier ones can only go before any that the page has.
        for version in [latest] if page.snapshot_id else [*record.earlier, latest]:
            if snapshot := _store_version(batch, page, version):
                held.add((page.pk, snapshot.sha256))
        flattened += [record.url] * latest.lost_structure
    if flattened:
        batch.notes.append(
            "Imported as plain text, because lines were added or removed and the structure no longer fits: "
            + listed(flattened, 3)
        )


def _store_version(batch: Batch, page: Page, version: Version) -> Snapshot | None:
    if isinstance(version.extracted, NotContent):
        problem = version.extracted
        if not page.snapshot_id and page.problem != problem.reason:
            record_problem(page_id=page.pk, reason=problem.reason, detail=str(problem))
        batch.count("snapshots", "skipped")
        batch.notes.append(f"No snapshot of {page.url}: {problem}")
        return None
    batch.count("snapshots", "added")
    return store_snapshot(
        page=page,
        extracted=version.extracted,
        method=Snapshot.Method.FILE if version.content else Snapshot.Method.TEXT,
        content=version.content,
        final_url=version.final_url,
        by=batch.by,
        taken_at=version.taken_at,
    )


def note_missing_text(batch: Batch) -> None:
    unfetched = batch.study.pages.filter(snapshot=None).exclude(status=Page.Status.REJECTED)
    if batch.holds("pages") and (number := unfetched.count()):
        how = "Fetch it under Curation" if batch.by else "`civi snapshot` fetches it"
        batch.notes.append(
            f"{counted(number, 'page has', 'pages have')} no text yet. {how}. "
            "Models can be evaluated without it; diagnosis and local search need it."
        )
