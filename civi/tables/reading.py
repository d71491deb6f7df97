"""Reading a file of rows, whose kind is told by its content."""

from collections.abc import Collection
from pathlib import Path
from sys import getsizeof

from civi.errors import Refused
from civi.tables import limits, memory
from civi.tables.databases import read_database
from civi.tables.delimited import read_delimited
from civi.tables.json_rows import looks_like_json, read_json_rows
from civi.tables.rows import Sheet, header_key
from civi.tables.workbooks import read_workbook
from civi.tables.yaml_rows import looks_like_yaml, read_yaml

# For each byte of a file: itself, a first try at one byte a character, and the text at four.
_DECODING_BYTES = 6
_ZIP = b"PK\x03\x04"
_SQLITE = b"SQLite format 3"
_NOT_TABLES = {
    b"\xd0\xcf\x11\xe0": "an old-style or password-protected Office file",
    b"%PDF-": "a PDF",
    b"\x1f\x8b": "a compressed file",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
}


@memory.budget()
def read_sheets(path: Path | str, *, name: str, known: Collection[str], tables: Collection[str] = ()) -> list[Sheet]:
    """Every sheet that is not empty. `name` is the file's name in errors; `known` headers mark the header row.

    Of a database, only `tables` are read.
    """
    path = Path(path)
    keys = {header_key(header) for header in known}
    start = _read_bytes(path, name, length=16)
    if start.startswith(_ZIP):
        return read_workbook(path, name=name, known=keys)
    if start.startswith(_SQLITE):
        return read_database(path, name=name, tables=tables)
    for signature, kind in _NOT_TABLES.items():
        if start.startswith(signature):
            raise Refused(f"{name} is {kind}. Save its rows as xlsx, CSV or JSON Lines.")
    text = _without_fence(read_text(path, name=name))
    memory.hold_file(name, getsizeof(text))
    if looks_like_yaml(text):
        return read_yaml(text, name=name)
    return read_json_rows(text, name=name) if looks_like_json(text) else read_delimited(text, name=name, known=keys)


def read_text(path: Path | str, *, name: str = "") -> str:
    """The cleaned text of a file in UTF-8, Windows-1252, or any Unicode encoding with a byte-order mark."""
    from bs4 import UnicodeDammit

    path = Path(path)
    data = _read_bytes(path, name or path.name)
    if not data:
        return ""
    memory.hold_file(name, _DECODING_BYTES * len(data))
    return (UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or "").replace("\x00", "")


def _without_fence(text: str) -> str:
    """The text without a Markdown code fence around it. The fence's lines become empty, so row numbers hold."""
    if text.startswith("```") and len(text) < limits.MAX_ROW_CHARACTERS and text.rstrip().endswith("\n```"):
        return text[text.index("\n") : text.rindex("```")]
    return text


def _read_bytes(path: Path, name: str, *, length: int = -1) -> bytes:
    try:
        if path.stat().st_size > limits.MAX_FILE_BYTES:
            most = limits.MAX_FILE_BYTES // limits.MEGABYTE
            raise Refused(f"{name} is larger than {most} MB. Split it into smaller files.")
        with path.open("rb") as file:
            return file.read(length)
    except OSError as error:
        raise Refused(f"{name} cannot be read: {error.strerror}.") from error
