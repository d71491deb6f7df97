"""An answer that was given elsewhere, between being read from a file and being stored."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from civi.addresses import page_key
from civi.errors import Refused
from civi.files.importing import reading
from civi.files.problems import structured
from civi.tables import Row
from validation.letters import parse_letters

_TRUTHS = dict.fromkeys(["true", "yes", "y", "1"], True) | dict.fromkeys(["false", "no", "n", "0"], False)
_COUNT = re.compile(r"\d{1,9}(?:\.0)?")
# 0,25 can only be a decimal, but 1,250 could be thousands.
_AMOUNT = re.compile(r"(?![1-9]\d*,\d{3}$)\d{1,9}(?:[.,]\d{1,30})?(?:[eE]-\d{1,3})?")


class Setup(NamedTuple):
    """What tells a file's runs apart."""

    model: str
    condition: str = "agentic"
    search: str = ""
    repeat: int = 1
    subset: str = ""
    subset_size: int | None = None
    subset_seed: int | None = None
    settings: str = "{}"
    """As JSON."""
    prompt_version: str = ""
    extractor: str = ""
    number: str = ""
    """Parts runs that are alike in all else."""


@dataclass(slots=True)
class Reply:
    text: str
    packed: bytes
    fields: dict[str, Any]
    """Of its `Answer`. Without `rule_letters`, the rules have still to read it."""


@dataclass(slots=True)
class AnswerRecord:
    row: Row
    """It says which question."""
    setup: Setup
    reply: Reply | None
    """None where the model gave none: unscored, not wrong."""
    said_correct: bool | None = None
    options: list[str] = field(default_factory=list)
    """As the model saw them, if the file says."""
    injected: Reply | None = None
    retry: Reply | None = None
    evidence: dict[str, bool | None] = field(default_factory=dict)
    """Of its `Diagnosis`."""


def read_truth(row: Row, column: str) -> bool | None:
    if (text := row.get(column)) and text.lower() not in _TRUTHS:
        raise row.problem(column, f"“{text[:60]}” is not true or false, yes or no, 1 or 0.")
    return _TRUTHS.get(text.lower())


def read_amount(row: Row, column: str) -> float | None:
    if (text := row.get(column)) and not _AMOUNT.fullmatch(text):
        raise row.problem(column, f"“{text[:60]}” is not a number such as 12 or 0.5, without thousands separators.")
    return float(text.replace(",", ".")) if text else None


def read_count(row: Row, column: str) -> int | None:
    if (text := row.get(column)) and not _COUNT.fullmatch(text):
        raise row.problem(column, f"“{text[:60]}” is not a whole number such as 1200, without thousands separators.")
    return int(text.removesuffix(".0")) if text else None


def read_letters(row: Row, column: str) -> str | None:
    with reading(row, column):
        return None if (value := row.raw(column)) is None else parse_letters(value)


def read_list(row: Row, column: str) -> list[str]:
    """A list, or its items joined by " | "."""
    value = structured(row.raw(column) or [])
    with reading(row, column):
        items = value.replace("\n", " | ").replace("|http", " | http").split(" | ") if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise Refused("This must be a list of texts, or texts joined by “ | ”.")
    return [text for item in items if (text := item.strip().removesuffix(" |"))]


def once_each(urls: list[str]) -> list[str]:
    if len(urls) < 2:
        return urls
    pages: dict[str, str] = {}
    for url in urls:
        pages.setdefault(page_key(url), url)
    return list(pages.values())
