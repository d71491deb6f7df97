"""An answer that was given elsewhere, between being read from a file and being stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from civi.addresses import page_key
from civi.errors import Refused
from civi.files.columns import read_truth, structured
from civi.files.problems import reading
from civi.packing import pack
from civi.tables import Row
from civi.tables.rows import Linked
from evaluation.arise import page_digests
from evaluation.reading.citations import cited_urls
from validation.letters import parse_letters


class Setup(NamedTuple):
    """The fields that identify a run in a file."""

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
    """The file's own run number, which separates runs with the same settings."""
    label: str = ""
    agent: str = ""
    """As `Run.agent_digest`."""
    judge: str = ""
    form: str = "choice"
    """That of the question, once it is found."""


@dataclass(slots=True)
class Reply:
    text: str
    packed: bytes
    fields: dict[str, Any]
    """Fields of its `Answer`. Without `rule_letters`, the rules have still to read it."""
    judgement: dict[str, str] | None = None
    """Fields of its `Judgement`, if the file grades it."""

    @classmethod
    def read(cls, row: Row, text: str, fields: dict[str, Any], columns: Sequence[str], **trace: Any) -> "Reply":
        """A reply with all that follows from its searched, retrieved and cited `columns`."""
        searched, retrieved = read_truth(row, columns[0]), read_list(row, columns[1])
        evidence = {
            "searched": bool(retrieved) if searched is None else searched,
            "cited": once_each(read_list(row, columns[2])) if columns[2] in row.values else cited_urls(text),
            "retrieved_pages": page_digests(retrieved),
        }
        return cls(text, pack({"retrieved": retrieved} | trace), evidence | fields)


@dataclass(slots=True)
class AnswerRecord:
    row: Row
    """The row, which names the question."""
    setup: Setup
    reply: Reply | None
    """None where the model gave none: unscored, not wrong."""
    said_correct: bool | None = None
    options: list[str] = field(default_factory=list)
    """As the model saw them, if the file says."""
    injected: Reply | None = None
    retry: Reply | None = None
    evidence: dict[str, bool | None] = field(default_factory=dict)
    """Fields of its `Diagnosis`."""
    started_at: datetime | None = None
    """Of its run, if the file says."""


def read_letters(row: Row, column: str) -> str | None:
    with reading(row, column):
        return None if (value := row.raw(column)) is None else parse_letters(value)


def read_list(row: Row, column: str) -> list[str]:
    """A list, or its items joined by " | "."""
    value = structured(row.raw(column) or [])
    if isinstance(value, Linked) and "://" not in value:
        value = value.target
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
