"""From the files, folders and zips that someone gives to the files to read."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from civi.errors import Refused
from civi.tables import limits
from civi.tables.workbooks import is_workbook
from civi.text import clean

MAX_FILES = 20_000
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, OSError)

_DATA_SUFFIXES = {".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".xls", ".db", ".sqlite", ".sqlite3"}
_DATA_SUFFIXES |= {".yaml", ".yml"}
_PAGE_SUFFIXES = {".html", ".htm", ".pdf"}
# What macOS, Windows, Git and an open Excel leave beside people's files.
_LITTER = (".", "~$", "__MACOSX", "Thumbs.db")


@dataclass(frozen=True)
class Source:
    path: Path
    name: str
    """As messages show it."""
    chosen: bool
    """Named by the person, not found in a folder or zip, where files of other kinds are to be expected."""


@contextmanager
def opened(paths: Sequence[Path]) -> Iterator[list[Source]]:
    """Zips stay unpacked while the block runs. Saved pages are left out: they are read when a row names them."""
    with tempfile.TemporaryDirectory(prefix="civi-import-") as scratch:
        opener = _Opener(Path(scratch))
        sources = [source for path in paths for source in opener.sources(path, clean(path.name or str(path)))]
        yield [source for source in sources if source.path.suffix.lower() not in _PAGE_SUFFIXES] or sources


def file_beside(folder: Path, name: str) -> Path:
    """The file that a row names. Links are followed first, so none leads out of the folder."""
    try:
        path = (folder / name.replace("\\", "/")).resolve()
        if not path.is_relative_to(folder.resolve()):
            raise Refused(f"“{name}” must be beside or below the file that names it.")
        if path.is_file():
            return path
    except (OSError, RuntimeError) as error:
        raise Refused(f"“{name[:200]}” is not the name of a file that can be read.") from error
    raise Refused(f"There is no file “{name}”. Keep it beside the file that names it; for an upload, in the same zip.")


class _Opener:
    """The limits hold for all the zips and folders of an import together."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._files = self._unpacked = 0

    def sources(self, path: Path, name: str) -> list[Source]:
        folder = path if path.is_dir() else self._unzipped(path, name)
        if folder is None:
            return [Source(path, name, chosen=True)]
        if not (found := list(self._within(folder, name))):
            raise Refused(f"{name} holds no file to import: no JSON, CSV, xlsx, YAML or database.")
        return found

    def _within(self, folder: Path, name: str) -> Iterator[Source]:
        for parent, folders, files in os.walk(folder):
            folders[:] = sorted(child for child in folders if not child.startswith(_LITTER))
            self._count(name, len(files))
            for path in sorted(Path(parent, file) for file in files if not file.startswith(_LITTER)):
                if path.suffix.lower() in _DATA_SUFFIXES and path.is_file():
                    yield Source(path, clean(f"{name}/{path.relative_to(folder).as_posix()}"), chosen=False)

    def _count(self, name: str, files: int) -> None:
        self._files += files
        if self._files > MAX_FILES:
            raise Refused(f"With {name} there are more than {MAX_FILES:,} files. Import them in parts.")

    def _unzipped(self, path: Path, name: str) -> Path | None:
        if not (path.is_file() and zipfile.is_zipfile(path)):
            if path.suffix.lower() == ".zip" and path.is_file():
                raise Refused(f"{name} is not a readable zip. Make it again.")
            return None
        try:
            with zipfile.ZipFile(path) as archive:
                # OpenDocument and Numbers files are zips too, and get the workbook reader's advice.
                if is_workbook(archive) or path.suffix.lower() in (".ods", ".numbers"):
                    return None
                return self._unpack(archive, name)
        except ZIP_FAULTS as error:
            raise Refused(f"{name} is not a readable zip. Make it again, without a password.") from error

    def _unpack(self, archive: zipfile.ZipFile, name: str) -> Path:
        self._unpacked += limits.unpacked_size(archive)
        limits.check_unpacked(name, self._unpacked)
        if self._files + len(archive.infolist()) > MAX_FILES:
            self._count(name, len(archive.infolist()))
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        for member in archive.infolist():
            inner = _member_name(member)
            if PurePosixPath(inner).is_absolute() or ".." in PurePosixPath(inner).parts or inner[1:2] == ":":
                raise Refused(f"{name} names a path outside itself: “{inner}”.")
            if not inner.endswith("/"):
                (folder / inner).parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as packed, (folder / inner).open("wb") as file:
                    shutil.copyfileobj(packed, file)
        return folder


def _member_name(member: zipfile.ZipInfo) -> str:
    """Windows may write backslashes, and macOS writes UTF-8 without saying so."""
    name = member.filename.replace("\\", "/")
    try:
        return name.encode("cp437").decode()
    except UnicodeError:
        return name
