"""Evaluation's file formats."""

from civi.files.exporters import EXPORTERS, Exporter
from civi.files.importers import IMPORTERS, Importer
from civi.files.sources import evidence_files
from civi.models import Role
from evaluation.files import answer_exports, answers, storing, workbooks
from evaluation.files.bundle import layout
from evaluation.files.bundle.writing import write_bundle
from validation.files.finding import ID_HEADERS

_RESEARCHERS = (Role.RESEARCHER,)

_IMPORTERS = [
    Importer(
        order=40,
        name="a results workbook",
        columns=frozenset(ID_HEADERS),
        recognises=workbooks.holds_results,
        read=workbooks.read_results,
        store=workbooks.store_results,
        roles=_RESEARCHERS,
    ),
    Importer(
        order=41,
        name="models’ answers",
        columns=frozenset(answer_exports.COLUMNS),
        recognises=answers.holds_answers,
        read=answers.read_answers,
        store=storing.store_answers,
        roles=_RESEARCHERS,
    ),
]
_EXPORTERS = [
    Exporter(
        order=60,
        kind="answers",
        label="Models’ answers",
        detail="Every reply, with its score, searches, citations and diagnosis.",
        roles=_RESEARCHERS,
        columns=answer_exports.COLUMNS,
        rows=answer_exports.answer_rows,
        needs_scope=True,
    ),
    Exporter(
        order=70,
        kind="bundle",
        label="Bundle",
        detail="A release with its data card, verdicts, runs and traces. Anyone can check it with “civi verify”.",
        roles=_RESEARCHERS,
        write=write_bundle,
        formats=("zip",),
        needs_scope=True,
    ),
]


def register() -> None:
    evidence_files.append(layout.NOT_IMPORTED)
    IMPORTERS.extend(_IMPORTERS)
    EXPORTERS.extend(_EXPORTERS)
