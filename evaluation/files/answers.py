"""Reading our own rows of answers."""

import json
import re
from dataclasses import asdict
from typing import Any

from civi.clients.systems import from_digest
from civi.errors import Refused
from civi.files.columns import read_amount, read_count, read_moment, read_truth, settle_dates, structured
from civi.files.problems import each, reading, required
from civi.files.sources import Source
from civi.tables import Row, Sheet
from evaluation.agent.settings import Settings
from evaluation.files.answer_exports import EVIDENCE, READINGS, TOKENS
from evaluation.files.records import AnswerRecord, Reply, Setup, read_letters, read_list
from evaluation.models import Grade, Run
from evaluation.models.runs import SEARCHING
from evaluation.running.identity import checked_label
from validation.files.finding import ID_HEADERS

_CONDITIONS = (Run.Condition.AGENTIC, Run.Condition.CLOSED_BOOK, Run.Condition.RAG, Run.Condition.NATIVE)
_SETTINGS = asdict(Settings())


def holds_answers(sheet: Sheet) -> bool:
    return {"model", "reply"} <= set(sheet.columns)


def read_answers(sheet: Sheet, source: Source) -> list[AnswerRecord]:
    sheet.require(*ID_HEADERS)
    settle_dates(sheet.rows, "started_at")
    return each(sheet.rows, _read_answer)


def _read_answer(row: Row) -> AnswerRecord:
    setup = _read_setup(row)
    may_search = setup.condition in SEARCHING
    record = AnswerRecord(row, setup, _read_reply(row, may_search), read_truth(row, "correct"))
    record.injected, record.retry = (_read_follow_up(row, column, may_search) for column in ("injected", "retry"))
    record.started_at = read_moment(row, "started_at")
    if record.injected:
        record.evidence = {name: read_truth(row, name) for name in EVIDENCE}
        listed = record.reply is not None and record.reply.fields["retrieved_pages"] is not None
        for name in ("gold_retrieved", "gold_cited") if listed else ("gold_cited",):
            with reading(row, name):
                required(row, name)
    return record


def _read_setup(row: Row) -> Setup:
    with reading(row, "model"):
        model = required(row, "model")
    condition = "-".join(row.get("condition").lower().replace("_", " ").split()) or Run.Condition.AGENTIC.value
    search = row.get("search").lower()
    for column, value, known in (("condition", condition, _CONDITIONS), ("search", search, Run.Search.values)):
        if value and value not in known:
            raise row.problem(column, f"“{value[:60]}” is not one of {', '.join(known)}.")
    with reading(row, "settings"):
        settings = _checked_settings(structured(row.raw("settings") or {}))
    if len(subset := row.get("subset")) > 120:
        raise row.problem("subset", "A subset’s name may have at most 120 characters.")
    if not re.fullmatch(r"(?:-?\d{1,18})?", seed := row.get("subset_seed")):
        raise row.problem("subset_seed", f"“{seed[:60]}” is not a whole number.")
    with reading(row, "label"):
        label = checked_label(row.get("label"))
    with reading(row, "agent"):
        # Other tools' files may have a column of this name for something else.
        if agent := row.get("agent") if "prompt_version" in row.values else "":
            from_digest(agent)
    return Setup(
        *(model, condition, search, read_count(row, "repeat") or 1),
        *(subset, read_count(row, "subset_size"), int(seed) if seed else None),
        *(json.dumps(settings, sort_keys=True), row.get("prompt_version"), row.get("extractor"), row.get("run")),
        *(label, agent, row.get("judge")),
    )


def _checked_settings(settings: Any) -> dict[str, Any]:
    """A run's settings, checked because diagnosis calls the model with them."""
    if not isinstance(settings, dict):
        raise Refused("This must be a JSON object.")
    for name, value in settings.items():
        kinds = (int, float, type(None)) if name == "temperature" else type(_SETTINGS.get(name))
        if name not in _SETTINGS or not isinstance(value, kinds):
            raise Refused(f"“{name[:60]}” is not a run setting, or has a value of the wrong kind.")
    return settings


def _read_follow_up(row: Row, column: str, may_search: bool) -> Reply | None:
    if (values := structured(row.raw(column))) is None:
        return None
    if not isinstance(values, dict):
        raise row.problem(column, "This must be a JSON object.")
    return _read_reply(Row(row.file, row.sheet, row.number, values), may_search)


def _read_reply(row: Row, may_search: bool) -> Reply | None:
    """The row's reply, or None for an outage: an empty reply without a score. An empty, scored reply is wrong."""
    text = value if isinstance(value := row.values.get("reply"), str) else row.get("reply")
    if not text.strip() and row.raw("correct") is None:
        return None
    fields: dict[str, Any] = {
        "cut_off": bool(read_truth(row, "cut_off")),
        "served_by": row.get("served_by"),
        **{name: read_letters(row, name) for name in READINGS if name in row.values},
        **{name: read_count(row, name) for name in TOKENS},
        **{name: read_amount(row, name) for name in ("cost", "seconds")},
    }
    if not any(name in row.values for name in READINGS):
        fields["extractor_letters"] = read_letters(row, "letters")
    trace: dict[str, Any] = {"queries": queries} if (queries := read_list(row, "queries")) else {}
    if may_search and row.raw("retrieved") is None:
        # Without `searched`, an empty cell in a column of retrieved pages says that there were none.
        said_none = "retrieved" in row.values and "searched" not in row.values
        if (searched := read_truth(row, "searched")) is not False and not said_none:
            fields |= {"searched": searched or bool(queries) or None, "retrieved_pages": None}
            trace["retrieved"] = None
    reply = Reply.read(row, text, fields, ("searched", "retrieved", "cited"), **trace)
    # Other tools' files may have a column of this name for something else.
    if (grade := row.get("grade").lower()) in Grade.values:
        reply.judgement = {"grade": grade, "wrong_claim": row.get("wrong_claim"), "reason": row.get("judge_reason")}
    return reply
