"""The parts of a document's body."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from inspect import cleandoc
from typing import Any, NamedTuple

from casework.office.library.figures import long_date, usd

NOTICE = "Fictional record, made for a test. Its people, offices and events do not exist."
Part = str | Mapping[str, Any] | Sequence[Any]


class Block(NamedTuple):
    kind: str
    """One of: heading, paragraph, bullet, fields, table."""
    text: str = ""
    rows: tuple[tuple[str, ...], ...] = ()


def shown(value: Any) -> str:
    if isinstance(value, Decimal):
        return usd(value)
    return long_date(value) if isinstance(value, date) else "" if value is None else str(value)


def is_figure(text: str) -> bool:
    return bool(re.fullmatch(r"-?\$?[\d,.]+%?", text))


def blocks_of(parts: Iterable[Part]) -> tuple[Block, ...]:
    return tuple(block for part in parts if part for block in _blocks(part))


def _blocks(part: Part) -> Iterator[Block]:
    if not isinstance(part, str):
        rows: Iterable[Sequence[Any]] = part.items() if isinstance(part, Mapping) else part
        shown_rows = tuple(tuple(map(shown, row)) for row in rows)
        yield Block("fields" if isinstance(part, Mapping) else "table", rows=shown_rows)
        return
    for piece in re.split(r"\n\s*\n|\n(?=\s*[-#] )", re.sub(r"(?m)^(# .*)$", r"\1\n", cleandoc(part))):
        text = " ".join(piece.split())
        if kind := {"# ": "heading", "- ": "bullet"}.get(text[:2]):
            yield Block(kind, text[2:])
        elif text:
            yield Block("paragraph", text)


def as_text(blocks: Iterable[Block]) -> str:
    """Markdown, which also reads well as plain text."""
    text, previous = "", ""
    for block in blocks:
        if block.kind == "table":
            rows = [block.rows[0], ["---"] * len(block.rows[0]), *block.rows[1:]]
            piece = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        elif block.kind == "fields":
            piece = "\n".join(f"- {label}: {value}" for label, value in block.rows)
        else:
            piece = {"heading": "## ", "bullet": "- "}.get(block.kind, "") + block.text
        text += ("\n" if block.kind == previous == "bullet" else "\n\n") + piece
        previous = block.kind
    return text.strip() + "\n"
