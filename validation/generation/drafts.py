"""Reading a model's output into drafts, each with the automatic checks' outcome."""

import json
import re
from dataclasses import dataclass
from typing import Any

from civi.errors import Refused
from civi.text import clean_json
from validation.checks import open_fault, quote_fault, structural_fault
from validation.letters import LETTERS, parse_letters
from validation.models import Form

MAX_FALSE_STARTS = 50

_OPENING = re.compile(r"[\[{]")
_THINKING_START = re.compile(r"\s*<(think|thinking|reasoning)>")
_THINKING_END = re.compile(r"</(?:think|thinking|reasoning)>")
# Quotes keep their line breaks, and models do not always escape them.
_DECODER = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class Draft:
    stem: str
    options: list[str]
    answer: str
    quotes: list[str]
    dropped: str = ""
    detail: str = ""
    reference: str = ""


def read_drafts(reply: str, page_text: str, form: str = Form.CHOICE) -> list[Draft] | None:
    """The drafts in a model's reply, or None if the reply is not a list of questions at all."""
    items = _find_questions(_after_thinking(reply))
    if items is None:
        return None
    read = _open_draft if form == Form.OPEN else _draft
    return [read(item if isinstance(item, dict) else {}, page_text) for item in items]


def _after_thinking(reply: str) -> str:
    """Some servers leave a model's thinking in the reply, with or without its opening tag. It may hold trial JSON."""
    if reply.lstrip().startswith(("{", "[", "```")):
        return reply
    if end := _THINKING_END.search(reply):
        return reply[end.end() :]
    return "" if _THINKING_START.match(reply) else reply


def _find_questions(reply: str) -> list[Any] | None:
    """Servers that ignore the schema put the JSON in a code fence, or among sentences with brackets of their own."""
    at = 0
    for _ in range(MAX_FALSE_STARTS):
        if not (opening := _OPENING.search(reply, at)):
            break
        try:
            parsed, at = _DECODER.raw_decode(reply, opening.start())
            parsed = clean_json(parsed)
        except json.JSONDecodeError as error:
            at = max(error.pos, opening.end())
            continue
        except (RecursionError, ValueError):
            break
        if isinstance(parsed, dict) and isinstance(parsed.get("questions"), list):
            return parsed["questions"]
        if isinstance(parsed, list) and any(isinstance(item, dict) and "question" in item for item in parsed):
            return parsed
    return None


def _draft(item: dict[str, Any], page_text: str) -> Draft:
    stem = _text(item.get("question"))
    labelled = sorted(_labelled(item.get("options")), key=lambda option: option[0])
    options = [text for _, text in labelled]
    quotes = _quotes(item)
    try:
        answer = parse_letters(item.get("answer") or "")
    except Refused as refusal:
        return Draft(stem, options, "", quotes, "structure", str(refusal))
    if fault := structural_fault(stem=stem, options=options, answer=answer, labels=[label for label, _ in labelled]):
        return Draft(stem, options, answer, quotes, "structure", fault)
    if fault := quote_fault(quotes=quotes, text=page_text):
        return Draft(stem, options, answer, quotes, "quotes", fault)
    return Draft(stem, options, answer, quotes)


def _open_draft(item: dict[str, Any], page_text: str) -> Draft:
    stem, reference, quotes = _text(item.get("question")), _text(item.get("reference")), _quotes(item)
    if fault := open_fault(stem=stem, reference=reference):
        return Draft(stem, [], "", quotes, "structure", fault, reference)
    fault = quote_fault(quotes=quotes, text=page_text)
    return Draft(stem, [], "", quotes, "quotes" if fault else "", fault, reference)


def _quotes(item: dict[str, Any]) -> list[str]:
    return [quote for quote in map(_text, _list(item.get("quotes"))) if quote]


def _labelled(options: Any) -> list[tuple[str, str]]:
    """The schema's labelled objects, or what models write without it: a map from letters, or plain strings."""
    if isinstance(options, dict):
        options = [{"label": label, "text": text} for label, text in options.items()]
    options = _list(options)
    if all(isinstance(option, dict) for option in options):
        return [(_text(option.get("label")).strip("().").upper(), _text(option.get("text"))) for option in options]
    texts = [_text(option) for option in options]
    if all(re.match(r"[A-Z][.)] ", text) for text in texts):
        return [(text[0], text[3:].strip()) for text in texts]
    return [(chr(ord(LETTERS[0]) + position), text) for position, text in enumerate(texts)]


def _text(value: Any) -> str:
    return str(value).strip() if isinstance(value, str | int | float) else ""


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if isinstance(value, str) else []
