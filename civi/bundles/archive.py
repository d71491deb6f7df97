"""Reading a bundle's files, from its zip or from the folder that it was unpacked to."""

import hashlib
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.db import DatabaseError

from civi.errors import Refused
from civi.files.sources import ZIP_FAULTS
from civi.tables.limits import MEGABYTE, unpacked_size
from civi.text import clean_json

MANIFEST = "manifest.json"
BLOBS = "blobs/"
"""The folder in which each file is named by its own SHA-256."""
MAX_UNPACKED_BYTES = 50 * 1024 * MEGABYTE
MAX_LINE_BYTES = 100 * MEGABYTE

# What file managers and version control leave in a folder.
_CLUTTER = re.compile(r"^(\.|__MACOSX)|/(\.DS_Store|\._[^/]*)$")
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError, DatabaseError)


class Unreadable(Exception):
    """One of the bundle's files is missing, or is not what it must be."""


class Archive:
    """A bundle's files, by their paths within it: `answers.jsonl`, `cases/a/brief.eml`."""

    def __init__(self, root: Path | zipfile.Path) -> None:
        self._root, self._files = root, set(_files_in(root))
        self.names = sorted(name for name in self._files if not _CLUTTER.search(name))

    def __contains__(self, name: str) -> bool:
        return name in self._files

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        if name not in self:
            raise Unreadable(f"{name} is missing.")
        try:
            with (self._root / name).open("rb") as file:
                yield file
        except ZIP_FAULTS as error:
            raise Unreadable(f"{name} is damaged: {error}") from error

    def digest(self, name: str) -> str:
        with self.open(name) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]

    def content(self, name: str) -> bytes:
        with self.open(name) as file:
            return file.read(MAX_LINE_BYTES)

    def value(self, name: str) -> Any:
        return _parsed(self.content(name), name)

    def lines(self, name: str) -> Iterator[Any]:
        with self.open(name) as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), start=1):
                yield _parsed(line, f"{name}, line {number},")


@contextmanager
def reading(where: str) -> Iterator[None]:
    """Turns the errors that a wrong key or type in a bundle's JSON causes into `Unreadable`."""
    try:
        yield
    except _MALFORMED as error:
        raise Unreadable(f"{where} is not as CIVI writes it ({type(error).__name__}: {error}).") from error


def _files_in(root: Path | zipfile.Path) -> list[str]:
    if isinstance(root, Path):
        return [path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()]
    inside = (name for name in root.root.namelist() if name.startswith(root.at) and not name.endswith("/"))
    return [name.removeprefix(root.at) for name in inside]


def _parsed(content: bytes, where: str) -> Any:
    try:
        value = json.loads(content)
        return clean_json(value) if b"\\u" in content else value
    except (ValueError, RecursionError):
        raise Unreadable(f"{where} is not valid JSON.") from None


@contextmanager
def opened_bundle(path: Path) -> Iterator[Archive]:
    if path.is_dir():
        yield _with_manifest(path, path)
        return
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile:
        raise Refused(f"{path.name} is not a bundle: it is not a readable zip.") from None
    with archive:
        if unpacked_size(archive) > MAX_UNPACKED_BYTES:
            raise Refused(f"{path.name} unpacks to more than {MAX_UNPACKED_BYTES // 1024**3} GB.")
        # Another program might show the copy that was not checked.
        if len(set(archive.namelist())) < len(archive.infolist()):
            raise Refused(f"{path.name} was altered: it holds two files with one name.")
        yield _with_manifest(zipfile.Path(archive), path)


def _with_manifest(root: Path | zipfile.Path, path: Path) -> Archive:
    """A bundle that was unpacked and zipped again has its files in one folder."""
    entries = [entry for entry in root.iterdir() if not _CLUTTER.search(entry.name)]
    if len(entries) == 1 and entries[0].is_dir():
        root = entries[0]
    if not (root / MANIFEST).is_file():
        raise Refused(f"{path.name} is not a bundle: {MANIFEST} is missing.")
    return Archive(root)
