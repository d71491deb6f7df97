"""Curation's file formats."""

from civi.files.importing import IMPORTERS, Importer
from curation.files import pages


def register() -> None:
    IMPORTERS.append(
        Importer(
            order=10,
            name="a source index",
            columns=frozenset(),
            recognises=lambda sheet: "institutions" in sheet.columns,
            read=pages.read_index,
            store=pages.store_pages,
        )
    )
    IMPORTERS.append(
        Importer(
            order=11,
            name="pages",
            columns=pages.PLACE_COLUMNS | {"url", "title", "text", "file", "status"},
            recognises=lambda sheet: "url" in sheet.columns and "question" not in sheet.columns,
            read=pages.read_pages,
            store=pages.store_pages,
        )
    )
