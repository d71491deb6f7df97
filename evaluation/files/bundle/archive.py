"""Reading a bundle's files, from its zip or from the folder that it was unpacked to."""

import hashlib
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from civi.errors import Refused
from civi.files.sources import ZIP_FAULTS
from civi.tables.limits import MEGABYTE, unpacked_size
from civi.text import clean_json
from evaluation.files.bundle import layout

MAX_UNPACKED_BYTES = 50 * 1024 * MEGABYTE
MAX_LINE_BYTES = 100 * MEGABYTE


class Unreadable(Exception):
    """One of the bundle's files is missing, or is not what it must be."""


class Archive:
    def __init__(self, root: Path | zipfile.Path) -> None:
        self._root = root
        self.names = sorted(path.name for path in root.iterdir() if not path.name.startswith((".", "__MACOSX")))

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        if name not in self.names:
            raise Unreadable(f"{name} is missing.")
        try:
            with (self._root / name).open("rb") as file:
                yield file
        except ZIP_FAULTS as error:
            raise Unreadable(f"{name} is damaged: {error}") from error

    def digest(self, name: str) -> str:
        with self._open(name) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]

    def content(self, name: str) -> bytes:
        with self._open(name) as file:
            return file.read(MAX_LINE_BYTES)

    def value(self, name: str) -> Any:
        return _parsed(self.content(name), name)

    def lines(self, name: str) -> Iterator[Any]:
        with self._open(name) as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), start=1):
                yield _parsed(line, f"{name}, line {number},")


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
    archive = Archive(root)
    if len(archive.names) == 1 and (root / archive.names[0]).is_dir():
        archive = Archive(root / archive.names[0])
    if layout.MANIFEST not in archive.names:
        raise Refused(f"{path.name} is not a bundle: {layout.MANIFEST} is missing.")
    return archive
