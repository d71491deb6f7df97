"""Validation's file formats."""

from civi.files.exporting import release_lists
from civi.files.importing import IMPORTERS, Importer
from curation.files.pages import PLACE_COLUMNS
from validation.files import questions, verdicts
from validation.models import CRITERIA


def register() -> None:
    release_lists.append(lambda study: study.releases.order_by("pk"))
    IMPORTERS.append(
        Importer(
            order=20,
            name="questions",
            columns=PLACE_COLUMNS | {"id", "question", "options", "answer", "quotes", "source_url", "page_title"},
            recognises=lambda sheet: "question" in sheet.columns and "validator" not in sheet.columns,
            read=questions.read_questions,
            store=questions.store_questions,
        )
    )
    IMPORTERS.append(
        Importer(
            order=30,
            name="verdicts",
            columns=frozenset({"id", "validator", "note", *CRITERIA}),
            recognises=lambda sheet: "validator" in sheet.columns,
            read=verdicts.read_verdicts,
            store=verdicts.store_verdicts,
        )
    )
