"""Reading a document in a child process with limits."""

import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from civi.child_process import ChildFailed, OverLimit, run_python
from civi.errors import Refused
from civi.packing import unpack
from civi.text import clean, clean_json

LARGEST_BYTES = 50 * 1024**2
TOO_LARGE = f"It is larger than {LARGEST_BYTES // 1024**2} MB, so it is not shown."
READER = Path(__file__).with_name("_process.py")
_LONGEST_WAIT_SECONDS = 40
_processes = threading.BoundedSemaphore(3)


@dataclass(frozen=True)
class Document:
    """A file's content, in the order in which it is read."""

    blocks: list[dict[str, Any]] = field(default_factory=list)
    """Each has a `type`. A `heading`, `text`, `code` or `label` (of a page, sheet or attachment) has `text`, a `table`
    and an email's `fields` have `rows`, and an `image` has a data `url` of a copy that we encoded. An `omitted`
    marks the place of a picture that is not shown."""
    attachments: list[str] = field(default_factory=list)
    """An email's, by name. Their content is among the blocks too."""
    problem: str = ""
    """Why none or only part of it is here."""

    @property
    def text(self) -> str:
        """The plain text, for searching and comparing. A table has a line for each row."""
        return "\n".join(
            "\n".join(map(" | ".join, block["rows"])) if "rows" in block else block.get("text", "")
            for block in self.blocks
        )


def read_document(name: str, content: bytes) -> Document:
    """A file's content as a document.

    Any file gives a document. One that is damaged or past a limit has a `problem`.
    """
    try:
        return Document(**clean_json(unpack(_run(content, "read", Path(name).suffix))))
    except Refused as refusal:
        return Document(problem=str(refusal))


def read_attachment(email: bytes, number: int) -> bytes:
    """The content of `Document.attachments[number]`. Raises `Refused` if it cannot be read."""
    return _run(email, "attachment", str(number))


def _run(content: bytes, action: str, argument: str) -> bytes:
    if len(content) > LARGEST_BYTES:
        raise Refused(TOO_LARGE)
    try:
        with _processes:
            return run_python([READER, action, clean(argument)[:20]], content, timeout=_LONGEST_WAIT_SECONDS)
    except (OverLimit, ChildFailed):
        raise Refused("It cannot be read within the limits of time and memory.") from None
