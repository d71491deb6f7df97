"""Reading a model's output into drafts, each with the automatic checks' outcome."""

import json
from dataclasses import dataclass
from typing import Any

from civi.errors import Refused
from civi.text import clean_json
from validation.checks import quote_fault, structural_fault
from validation.letters import LETTERS, parse_letters


@dataclass(frozen=True)
class Draft:
    stem: str
    options: list[str]
    answer: str
    quotes: list[str]
    dropped: str = ""
    detail: str = ""


def read_drafts(reply: str, page_text: str) -> list[Draft] | None:
    """None if the reply is not a list of questions at all."""
    starts = [at for at in (reply.find("{"), reply.find("[")) if at >= 0]
    try:
        # Servers that ignore the schema put the JSON in a code fence or after a sentence.
        parsed, _ = json.JSONDecoder().raw_decode(reply, min(starts))
    except (ValueError, RecursionError):
        return None
    items = parsed.get("questions") if isinstance(parsed, dict) else parsed
    if not isinstance(items, list):
        return None
    return [_draft(item if isinstance(item, dict) else {}, page_text) for item in clean_json(items)]


def _draft(item: dict[str, Any], page_text: str) -> Draft:
    stem = _text(item.get("question"))
    labelled = [
        (_text(option.get("label")).upper(), _text(option.get("text")))
        if isinstance(option, dict)
        else (LETTERS[position : position + 1], _text(option))
        for position, option in enumerate(_list(item.get("options")))
    ]
    labelled.sort(key=lambda option: option[0])
    options = [text for _, text in labelled]
    quotes = [quote for quote in map(_text, _list(item.get("quotes"))) if quote]
    try:
        answer = parse_letters(item.get("answer") or "")
    except Refused as refusal:
        return Draft(stem, options, "", quotes, "structure", str(refusal))
    if fault := structural_fault(stem=stem, options=options, answer=answer, labels=[label for label, _ in labelled]):
        return Draft(stem, options, answer, quotes, "structure", fault)
    if fault := quote_fault(quotes=quotes, text=page_text):
        return Draft(stem, options, answer, quotes, "quotes", fault)
    return Draft(stem, options, answer, quotes)


def _text(value: Any) -> str:
    return str(value).strip() if isinstance(value, str | int | float) else ""


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if isinstance(value, str) else []
