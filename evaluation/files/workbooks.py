"""Reading the authors' results workbooks: a row for each question, and six columns for each model."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from civi.clients.configured import on_own_network
from civi.errors import Refused
from civi.files.batches import Batch
from civi.files.columns import read_truth
from civi.files.problems import each
from civi.files.sources import Source
from civi.packing import pack, unpack
from civi.tables import Row, Sheet, memory
from curation.files.placing import place_in_name
from evaluation.files.records import AnswerRecord, Reply, Setup, read_letters
from evaluation.files.storing import store_answers
from evaluation.models import Run
from evaluation.paper import PROVIDER_IDS
from evaluation.reading import read_selection
from validation.files.finding import ID_HEADERS
from validation.files.wording import read_wording

_RESPONSE = "response_"
_ERROR = re.compile(r"[\[(<]?\s*(?:api[ _]?)?error(?:\s*(?:[\]:)>]|$)| code\b)|#(?:N/A|NAME\?|VALUE!)$", re.IGNORECASE)


def _model_keys(sheet: Sheet) -> list[str]:
    return [column.removeprefix(_RESPONSE) for column in sheet.columns if column.startswith(_RESPONSE)]


def holds_results(sheet: Sheet) -> bool:
    parts = ("searched", "extracted", "correct")
    return any(f"{part}_{key}" in sheet.columns for key in _model_keys(sheet) for part in parts)


def read_results(sheet: Sheet, source: Source) -> list[AnswerRecord]:
    sheet.require(*reversed(ID_HEADERS))
    setups = {}
    for key in _model_keys(sheet):
        # Without it, a failure could not be told from a search bypass.
        sheet.require(f"searched_{key}", f"retrieved_urls_{key}")
        setups[key] = Setup(sheet.headers.get(_RESPONSE + key, _RESPONSE + key).strip()[len(_RESPONSE) :].strip())
    memory.add(sheet.file, records=len(sheet.rows) * len(setups))
    country, level = place_in_name(sheet.file)
    named_place = {"country": country, "level": level} if level else {}

    def read(row: Row) -> list[AnswerRecord]:
        stem, options = "", list[str]()
        with suppress(Refused):  # The id says which question it is; the wording only confirms it.
            stem, options = read_wording(row)
        placed = replace(row, values=named_place | row.values)
        return [
            AnswerRecord(placed, setup, _reply(row, key, stem, options), read_truth(row, f"correct_{key}"), options)
            for key, setup in setups.items()
        ]

    return [record for records in each(sheet.rows, read) for record in records]


def _reply(row: Row, key: str, stem: str, options: list[str]) -> Reply | None:
    text, letters = row.get(_RESPONSE + key), read_letters(row, f"extracted_{key}")
    if not text or (not letters and _ERROR.match(text)):
        return None
    # The authors leave the cell empty where their extractor found no selection.
    fields: dict[str, Any] = {"extractor_letters": (letters or "") if f"extracted_{key}" in row.values else None}
    if stem and options:
        fields["rule_letters"] = read_selection(text, options, stem)
    return Reply.read(
        row, text, fields, (f"searched_{key}", f"retrieved_urls_{key}", f"cited_urls_{key}"), from_workbook=True
    )


def store_results(batch: Batch, records: list[AnswerRecord]) -> None:
    names = {record.setup.model for record in records}
    if unused := sorted(batch.models.keys() - names):
        raise Refused(f"No workbook has a model named {', '.join(unused)}. They have {', '.join(sorted(names))}.")
    ids = {name: batch.models.get(name) or PROVIDER_IDS.get(name.lower(), name) for name in names}
    # Headers in another letter case are still the same model.
    imported = Run.objects.filter(release__study=batch.study, imported=True).values_list("model", flat=True)
    spellings = {model.casefold(): model for model in [*sorted(ids.values()), *imported]}
    setups = {name: Setup(spellings[model.casefold()]) for name, model in ids.items()}
    for record in records:
        if record.reply and record.setup.model in batch.models:
            record.reply.packed = pack(unpack(record.reply.packed) | {"model_id_given": True})
        record.setup = setups[record.setup.model]
    store_answers(batch, records)
    if not batch.holds("runs"):
        return
    for name, model in sorted(ids.items()):
        if model != name:
            batch.notes.append(f"The model {name} is recorded as {model}.")
        elif "/" not in name:
            how = f"rename its columns, such as {_RESPONSE}vendor/name" if batch.by else f"give --model {name}=ID"
            batch.notes.append(
                f"Diagnosis will ask your provider for “{name}”{'' if on_own_network(name) else ', if it lists that'}. "
                f"If it has another id there, {how}, and import again."
            )
