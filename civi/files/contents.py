"""Reading an import's files into records, before the database is locked."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from civi.errors import Refused
from civi.files.importers import IMPORTERS, Importer, importers
from civi.files.problems import each, listed, messages_of
from civi.files.sources import Opener, Source
from civi.models import Member, Role
from civi.tables import Sheet, header_key, memory, read_sheets
from civi.text import clean, counted

# With this many of a format's columns, a sheet is a faulty one of that format rather than something else.
_TELLING_COLUMNS = 4


@dataclass
class File:
    name: str
    holds: str = ""
    left_out: bool = False


def is_named(file: str, name: str) -> bool:
    """Whether `name` means this file. It may leave out the zip or folder."""
    return f"/{file}".endswith(f"/{name}")


class Contents:
    """The records in some files, folders or zips. A faulty file adds to `problems`, and the rest are still read."""

    def __init__(self, paths: Sequence[Path], *, by: Member | None, leave_out: Collection[str] = ()) -> None:
        self._by, self._leave_out = by, leave_out
        self._known = {column for importer in IMPORTERS for column in importer.columns}
        self._tables = [importer.table for importer in IMPORTERS if importer.table]
        self.files: list[File] = []
        self.records: dict[Importer, list[Any]] = {}
        self.problems: list[str] = []
        self.notes: list[str] = []
        self._columns: list[tuple[str, dict[str, str], set[str]]] = []
        with TemporaryDirectory(prefix="civi-import-") as scratch, memory.budget():
            sources = list(self._sources(self._read_claimed(paths), Opener(Path(scratch))))
            for source in sources:
                if source.may_hold_rows and not self._is_left_out(source.name):
                    self.files.append(file := File(source.name))
                    try:
                        file.holds = self._read(source)
                    except Refused as refusal:
                        self.problems += messages_of(refusal)
                    except MemoryError:
                        self.problems.append(str(memory.too_much(source.name)))
            self._note_what_was_not_read(sources)

    def ignored_columns(self) -> list[str]:
        """Notes on the filled columns that no importer asked for. Call it once the records are stored."""
        files: dict[str, list[str]] = {}
        for file, headers, asked in self._columns:
            read = set(map(header_key, asked))
            if ignored := [f"“{typed[:40]}”" for key, typed in headers.items() if key not in read]:
                files.setdefault(listed(ignored, 30), []).append(file)
        return [
            f"Ignored columns in {listed(list(dict.fromkeys(names)), 3)}: {ignored}."
            for ignored, names in files.items()
        ]

    def _read_claimed(self, paths: Sequence[Path]) -> Sequence[Path]:
        """Read the folders and zips that an importer takes whole, and return the other paths."""
        for importer in IMPORTERS:
            claimed = [path for path in paths if importer.claims(path)]
            paths = [path for path in paths if path not in claimed]
            if wanted := [path for path in claimed if not self._is_left_out(_name_of(path))]:
                self.files += [File(_name_of(path), importer.name) for path in wanted]
                try:
                    self._check_role(importer, _name_of(wanted[0]))
                    self.records[importer] = importer.read_claimed(wanted)
                except Refused as refusal:
                    self.problems += messages_of(refusal)
        return paths

    def _sources(self, paths: Sequence[Path], opener: Opener) -> Iterator[Source]:
        for path in paths:
            if not self._is_left_out(name := _name_of(path)):
                try:
                    yield from opener.sources(path, name)
                except Refused as refusal:
                    self.files.append(File(name))
                    self.problems.append(str(refusal))

    def _is_left_out(self, file: str) -> bool:
        if left_out := any(is_named(file, name) for name in self._leave_out):
            self.files.append(File(file, left_out=True))
        return left_out

    def _read(self, source: Source) -> str:
        """Read one file, and return the names of the formats in it."""
        sheets = read_sheets(source.path, name=source.name, known=self._known, tables=self._tables)
        told = each(sheets, lambda sheet: (sheet, _importer_for(sheet)))
        usable = [(sheet, importer) for sheet, importer in told if importer and sheet.rows]
        if not usable:
            if not sheets:  # As an export without rows is, in JSON Lines.
                self.notes.append(f"Skipped {source.name}, which is empty.")
            elif any(importer for _, importer in told):
                self.notes.append(f"Skipped {source.name}, which has a header but no rows.")
            elif source.chosen:
                raise Refused(_why_unknown(sheets[0]))
            else:
                self.notes.append(f"Skipped {source.name}, which holds nothing to import.")
            return "nothing to import"
        if others := [f"“{sheet.name}”" for sheet, importer in told if not importer and sheet.rows]:
            self.notes.append(f"Skipped in {source.name}, with nothing to import: sheet {listed(others)}.")
        each(usable, lambda pair: self._read_sheet(*pair, source))
        return ", ".join(dict.fromkeys(importer.name for _, importer in usable))

    def _check_role(self, importer: Importer, file: str) -> None:
        if self._by and not self._by.may(*importer.roles):
            roles = " or ".join(dict.fromkeys([*importer.roles, Role.LEAD]))
            raise Refused(f"{file} holds {importer.name}, which only a {roles} may import.")

    def _read_sheet(self, sheet: Sheet, importer: Importer, source: Source) -> None:
        self._check_role(importer, source.name)
        self.records.setdefault(importer, []).extend(importer.read(sheet, source))
        if importer.columns:  # A domain list's keys are countries.
            others = set(sheet.columns) - importer.columns
            filled = {
                key
                for row in sheet.rows
                for key in others.intersection(row.values)
                if row.values[key] not in (None, "")
            }
            headers = {key: sheet.headers.get(key, key) for key in sheet.columns if key in filled}
            self._columns.append((source.name, headers, sheet.rows[0].asked))

    def _note_what_was_not_read(self, sources: list[Source]) -> None:
        saved = {path for source in sources for path in source.saved_pages}
        if unread := [one.name for one in sources if not one.may_hold_rows and one.path.resolve() not in saved]:
            self.notes.append(
                f"Skipped {counted(len(unread), 'other file')}, which no row names as its saved page: {listed(unread)}."
            )


def _name_of(path: Path) -> str:
    return clean(path.name or str(path))


def _importer_for(sheet: Sheet) -> Importer | None:
    """The importer for a sheet. The latest stage wins, since a verdict or an answer may repeat its question."""
    if recognising := [importer for importer in importers() if importer.recognises(sheet)]:
        return recognising[-1]
    nearest = max(IMPORTERS, key=lambda importer: len(importer.columns.intersection(sheet.columns)))
    if len(nearest.columns.intersection(sheet.columns)) >= _TELLING_COLUMNS:
        raise Refused(
            f"{sheet.where} looks like {nearest.name}, but a column that it needs is missing or has another name. "
            f"Its columns are {listed(sheet.columns, 20)}."
        )
    return None


def _why_unknown(sheet: Sheet) -> str:
    kinds = ", ".join(importer.name for importer in importers())
    columns = listed([column[:40] for column in sheet.columns], 12)
    return f"{sheet.file} holds none of: {kinds}. Its columns are: {columns}."
