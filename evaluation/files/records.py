"""An answer that was given elsewhere, between being read from a file and being stored."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from civi.addresses import page_key
from civi.errors import Refused
from civi.files.columns import structured
from civi.files.problems import reading
from civi.tables import Row
from validation.letters import parse_letters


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
