"""The text of a handed-in file, and whether it has a given phrase."""

import json
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from casework.checks._runtime import CheckerBroke, Runtime
from casework.checks.values import plain_text
from civi.child_process import ChildFailed, OverLimit, run_python

LARGEST_FILE = 50 * 1024**2
_MOST_CHARACTERS = 5_000_000
_PROCESSOR_SECONDS = 20
_LONGEST_WAIT = 120  # Seconds on the clock, for a busy machine.
_MEGABYTES = 600
_SUFFIXES = {".pdf": "pdf", ".docx": "office", ".xlsx": "office", ".pptx": "office"}
_SIGNATURES = {b"%PDF-": "pdf", b"PK\x03\x04": "office"}


class Unreadable(Exception):
    """A handed-in file is missing, damaged or past a limit. Its check fails."""


class Document(NamedTuple):
    """A file's text, as `plain_text` gives it, in parts that a phrase cannot span."""

    parts: list[str]
    properties: list[str]
    """What is in the file but on none of its pages: its title, its links and the like."""

    def contains(self, phrase: str) -> bool:
        """A number must be whole: 250 is not in 1250."""
        text = plain_text(phrase)
        zeros = "0*" if re.search(r"\.\d+$", text) else ""
        pattern = r"(?<!\d)" * text[0].isdigit() + re.escape(text) + (zeros + r"(?!\d)") * text[-1].isdigit()
        return any(re.search(pattern, part) for part in self.parts)

    def reveals(self, phrase: str) -> bool:
        text = plain_text(phrase)
        return any(text in part for part in self.parts + self.properties)


def content_of(files: Mapping[str, bytes], path: str) -> bytes:
    if path not in files:
        raise Unreadable("was not handed in")
    if len(content := files[path]) > LARGEST_FILE:
        raise Unreadable(f"is larger than {LARGEST_FILE // 1024**2} MB")
    return content


def read_document(files: Mapping[str, bytes], path: str, runtime: Runtime) -> Document:
    with runtime.uncounted():
        content = content_of(files, path)
        by_content = next((form for start, form in _SIGNATURES.items() if content.startswith(start)), None)
        if form := _SUFFIXES.get(PurePosixPath(path).suffix.lower(), by_content):
            parts, properties = _read_in_a_process(content, form, runtime)
        else:
            parts, properties = [_decoded(content)], []
        if sum(map(len, parts + properties)) > _MOST_CHARACTERS:
            raise Unreadable(f"holds more than {_MOST_CHARACTERS:,} characters")
        return Document(list(map(plain_text, parts)), list(map(plain_text, properties)))


def _decoded(content: bytes) -> str:
    from bs4 import UnicodeDammit

    text = content and UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\x00" in (text := text or ""):
        raise Unreadable("is not text, Word or PDF")
    return text


def _read_in_a_process(content: bytes, form: str, runtime: Runtime) -> tuple[list[str], list[str]]:
    script = Path(__file__).with_name("_document_process.py")
    arguments = script, form, _PROCESSOR_SECONDS, _MEGABYTES * 1024**2, _MOST_CHARACTERS
    try:
        output = run_python(arguments, content, timeout=_LONGEST_WAIT, on_stop=runtime.on_stop)
    except ChildFailed as error:
        raise CheckerBroke(f"The document reader failed: {error}") from None
    except OverLimit as over:
        if over.limit == "time":
            raise Unreadable(f"takes longer than {_PROCESSOR_SECONDS} s to read") from None
        raise Unreadable(f"cannot be read within {_MEGABYTES} MB of memory") from None
    if isinstance(read := json.loads(output), str):
        raise Unreadable(read)
    return read
