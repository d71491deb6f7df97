"""Validation's file formats."""

from civi.files.exporters import EXPORTERS, SCOPES, Exporter
from civi.files.importers import IMPORTERS, Importer, on_stored
from civi.models import Role
from curation.snapshots import notes_after_fetching
from validation.files import question_exports, question_records, questions, releases, verdicts
from validation.models import CRITERIA


def register() -> None:
    SCOPES.noun, SCOPES.of = "release", lambda study: list(study.releases.order_by("-pk"))
    on_stored.append(questions.note_lost_quotes)
    notes_after_fetching.append(questions.lost_quotes_notes)
    EXPORTERS.append(
        Exporter(
            order=20,
            kind="questions",
            label="Questions",
            detail="With their options and gold or reference answers, quotes, sources and earlier revisions.",
            roles=(Role.RESEARCHER,),
            columns=question_exports.COLUMNS,
            table_columns=question_exports.TABLE_COLUMNS,
            rows=question_exports.question_rows,
        )
    )
    EXPORTERS.append(
        Exporter(
            order=21,
            kind="inspect",
            label="Inspect AI data set",
            detail="The questions as Inspect samples. An open one has no choices, and its reference answer as target.",
            roles=(Role.RESEARCHER,),
            columns=question_exports.INSPECT_COLUMNS,
            rows=question_exports.inspect_rows,
            formats=("jsonl", "json"),
        )
    )
    EXPORTERS.append(
        Exporter(
            order=30,
            kind="verdicts",
            label="Verdicts",
            detail="Those that both validators have handed in, and your own handed-in ones. The rest are still blind.",
            roles=(Role.VALIDATOR, Role.RESEARCHER),
            columns=verdicts.COLUMNS,
            rows=verdicts.verdict_rows,
        )
    )
    IMPORTERS.append(
        Importer(
            order=20,
            name="questions",
            columns=question_records.COLUMNS,
            recognises=question_records.holds_questions,
            read=question_records.read_questions,
            store=questions.store_questions,
            later=((31, releases.store_releases),),
        )
    )
    IMPORTERS.append(
        Importer(
            order=30,
            name="verdicts",
            columns=frozenset({"id", "validator", "note", *CRITERIA}),
            recognises=verdicts.holds_verdicts,
            read=verdicts.read_verdicts,
            store=verdicts.store_verdicts,
        )
    )
