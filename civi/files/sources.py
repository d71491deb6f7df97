"""Finding the files to read among the files, folders and zips given to an import."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from civi.errors import Refused
from civi.tables import limits
from civi.tables.workbooks import is_workbook
from civi.text import clean

MAX_FILES = 20_000
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, OSError)

_DATA_SUFFIXES = {".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".xls", ".db", ".sqlite", ".sqlite3"}
_DATA_SUFFIXES |= {".yaml", ".yml"}
_UTF8_FLAG = 0x800
_PAGE_SUFFIXES = {".html", ".htm", ".pdf"}
# What macOS, Windows, Git and an open Excel leave beside people's files.
_LITTER = (".", "~$", "__MACOSX", "Thumbs.db")


evidence_files: list[frozenset[str]] = []
"""Groups of file names to skip when a folder has the whole group, such as a bundle's traces. They are not unpacked."""


@dataclass
class Source:
    path: Path
    name: str
    """The file's name in messages."""
    chosen: bool
    """Named by the person, not found in a folder or zip, where files of other kinds are to be expected."""
    may_hold_rows: bool
    saved_pages: set[Path] = field(default_factory=set)
    """The saved pages that its rows have named."""

    def saved_page(self, name: str) -> Path:
        """The file that a row names. Links are followed first, so none leads out of the folder."""
        folder = self.path.parent.resolve()
        try:
            path = (folder / name.replace("\\", "/")).resolve()
            if not path.is_relative_to(folder):
                raise Refused(f"“{name}” must be beside or below the file that names it.")
            if path.is_file():
                self.saved_pages.add(path)
                return path
        except (OSError, RuntimeError) as error:
            raise Refused(f"“{name[:200]}” is not the name of a file that can be read.") from error
        raise Refused(
            f"There is no file “{name}”. Keep it beside the file that names it; for an upload, in the same zip."
        )


class Opener:
    """Unpacks zips into `scratch`. The limits hold for all the zips and folders of an import together."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._files = self._unpacked = 0

    def sources(self, path: Path, name: str) -> list[Source]:
        folder = path if path.is_dir() else self._unzipped(path, name)
        if folder is None:
            is_saved_page = path.suffix.lower() in _PAGE_SUFFIXES and path.is_file()
            return [Source(path, name, chosen=True, may_hold_rows=not is_saved_page)]
        found = list(self._within(folder, name))
        if not any(source.may_hold_rows for source in found):
            raise Refused(f"{name} holds no file to import: no JSON, CSV, xlsx, YAML or database.")
        return found

    def _within(self, folder: Path, name: str) -> Iterator[Source]:
        for parent, folders, files in os.walk(folder):
            folders[:] = sorted(child for child in folders if not child.startswith(_LITTER))
            self._count(name, len(files))
            evidence = _evidence_among(files)
            for path in sorted(Path(parent, file) for file in files if not file.startswith(_LITTER)):
                is_data = path.suffix.lower() in _DATA_SUFFIXES and path.name not in evidence and path.is_file()
                shown = clean(f"{name}/{path.relative_to(folder).as_posix()}")
                yield Source(path, shown, chosen=False, may_hold_rows=is_data)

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
        if self._files + len(archive.infolist()) > MAX_FILES:
            self._count(name, len(archive.infolist()))
        members = {member_name(member): member for member in archive.infolist()}
        evidence = _evidence_among(members)
        self._unpacked += sum(member.file_size for inner, member in members.items() if inner not in evidence)
        limits.check_unpacked(name, self._unpacked)
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        for inner, member in members.items():
            if PurePosixPath(inner).is_absolute() or ".." in PurePosixPath(inner).parts or inner[1:2] == ":":
                raise Refused(f"{name} names a path outside itself: “{inner}”.")
            if not inner.endswith("/"):
                (folder / inner).parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as packed, (folder / inner).open("wb") as file:
                    if inner not in evidence:
                        shutil.copyfileobj(packed, file)
        return folder


def _evidence_among(names: Collection[str]) -> set[str]:
    return {name for group in evidence_files if group.issubset(names) for name in group}


def member_name(member: zipfile.ZipInfo) -> str:
    """A member's path. Without the zip's UTF-8 flag, macOS still writes UTF-8, and Windows code page 437."""
    from bs4 import UnicodeDammit

    stored = member.orig_filename.encode("utf-8" if member.flag_bits & _UTF8_FLAG else "cp437")
    return (UnicodeDammit(stored, ["utf-8", "cp437"]).unicode_markup or "").replace("\\", "/")
