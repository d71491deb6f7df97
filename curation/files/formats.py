"""Curation's file formats."""

from civi.files.exporters import EXPORTERS, Exporter
from civi.files.importers import IMPORTERS, Importer, around_storing, on_stored
from civi.models import Role
from civi.tables import Sheet
from curation.files import domain_lists, domain_rules, page_exports, page_records, pages
from curation.files._changes import noting_new_places
from curation.files.placing import PLACE_COLUMNS, note_unknown_states

_CURATORS = (Role.CURATOR,)
_CURATORS_AND_RESEARCHERS = (Role.CURATOR, Role.RESEARCHER)


def _holds_pages(sheet: Sheet) -> bool:
    return "url" in sheet.columns and not PLACE_COLUMNS.isdisjoint(sheet.columns)


_IMPORTERS = [
    Importer(
        order=10,
        name="a source index",
        columns=frozenset({"institutions"}),
        recognises=lambda sheet: "institutions" in sheet.columns,
        read=page_records.read_index,
        store=pages.store_pages,
        roles=_CURATORS,
    ),
    Importer(
        order=11,
        name="pages",
        columns=PLACE_COLUMNS | {"url", "title", "text", "file", "status", "language"},
        recognises=_holds_pages,
        read=page_records.read_pages,
        store=pages.store_pages,
        roles=_CURATORS,
    ),
    # After questions, which may be all that says where its pages belong.
    Importer(
        order=22,
        name="a corpus",
        columns=frozenset({"source_uri", "title", "full_text", "fetch_timestamp", "extra_json"}),
        recognises=lambda sheet: {"source_uri", "full_text"} <= set(sheet.columns),
        read=page_records.read_corpus,
        store=pages.store_corpus,
        roles=_CURATORS,
        table="documents",
    ),
    Importer(
        order=23,
        name="a domain list",
        columns=frozenset(),
        recognises=domain_lists.is_domain_list,
        read=domain_lists.read_domain_list,
        store=domain_lists.store_domain_list,
        roles=_CURATORS_AND_RESEARCHERS,
    ),
    Importer(
        order=24,
        name="the .gov registry",
        columns=domain_lists.REGISTRY_COLUMNS,
        recognises=lambda sheet: {"domain_name", "domain_type"} <= set(sheet.columns),
        read=domain_lists.read_registry,
        store=domain_lists.store_registry,
        roles=_CURATORS_AND_RESEARCHERS,
    ),
    Importer(
        order=25,
        name="domain rules",
        columns=frozenset({"host", "origin", "exact"}),
        recognises=domain_rules.holds_rules,
        read=domain_rules.read_rules,
        store=domain_rules.store_rules,
        roles=_CURATORS_AND_RESEARCHERS,
    ),
]
_EXPORTERS = [
    Exporter(
        order=10,
        kind="pages",
        label="Pages",
        detail="Every candidate and selected page, with each version of its text.",
        roles=_CURATORS_AND_RESEARCHERS,
        columns=page_exports.PAGE_COLUMNS,
        rows=page_exports.page_rows,
    ),
    Exporter(
        order=11,
        kind="index",
        label="Source index",
        detail="The selected pages by institution, without their text.",
        roles=_CURATORS_AND_RESEARCHERS,
        columns=page_exports.INDEX_COLUMNS,
        rows=page_exports.index_rows,
        formats=("json", "jsonl", "csv", "xlsx"),
    ),
    Exporter(
        order=12,
        kind="domain-rules",
        label="Domain rules",
        detail="Whose site each host is, where the study adds to the built-in rules.",
        roles=_CURATORS_AND_RESEARCHERS,
        columns=domain_rules.COLUMNS,
        rows=domain_rules.rule_rows,
    ),
]


def register() -> None:
    IMPORTERS.extend(_IMPORTERS)
    EXPORTERS.extend(_EXPORTERS)
    around_storing.append(noting_new_places)
    on_stored.extend([pages.note_missing_text, note_unknown_states])
