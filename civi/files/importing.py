"""Importing files of any registered format: all or nothing, in any order, and repeatable."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.db import transaction

from civi.audit import record
from civi.errors import Refused
from civi.files.problems import each, reading, required
from civi.files.sources import Source, opened
from civi.models import Member, Role, Study
from civi.strata import Level, parse_level
from civi.studies import create_study, find_study, study_named
from civi.tables import Sheet, read_sheets
from civi.text import clean

__all__ = ["IMPORTERS", "Batch", "Importer", "each", "import_files", "listed", "on_stored", "reading", "required"]

DEFAULT_STUDY = "My study"
LEFT_ALONE = ("unchanged", "skipped")
# With this many of a format's columns, a sheet is a faulty one of that format rather than something else.
_TELLING_COLUMNS = 4


@dataclass
class Batch:
    """One import: what it goes into, and what became of it."""

    study: Study
    by: Member | None
    validated: bool
    country: str = ""
    """With `level`, for rows whose file does not say."""
    level: Level | None = None
    models: Mapping[str, str] = field(default_factory=dict)
    """Providers' ids, by the names that files give to models."""
    files: list[tuple[str, str]] = field(default_factory=list)
    """Each file that was read, and what it holds."""
    tally: Counter[tuple[str, str]] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def count(self, things: str, outcome: str, number: int = 1) -> None:
        """Any outcome but "added", "unchanged" and "skipped" is a kind of change."""
        if number:
            self.tally[things, outcome] += number

    def holds(self, things: str) -> bool:
        return any(counted == things for counted, _ in self.tally)

    @property
    def changes_anything(self) -> bool:
        return any(outcome not in LEFT_ALONE for _, outcome in self.tally)

    def summary(self) -> list[str]:
        outcomes: dict[str, list[str]] = {}
        for (things, outcome), number in self.tally.items():
            outcomes.setdefault(things, []).append(f"{number:,} {outcome}")
        return [f"{things.capitalize()}: {', '.join(parts)}" for things, parts in outcomes.items()]


@dataclass(frozen=True)
class Importer:
    order: int
    """Pages come before their questions, and questions before their verdicts, whatever the files' order."""
    name: str
    columns: frozenset[str]
    recognises: Callable[[Sheet], bool]
    read: Callable[[Sheet, Path], list[Any]]
    """Parse a sheet, given its file's folder. Slow work belongs here, before the database is locked."""
    store: Callable[[Batch, list[Any]], None]
    roles: tuple[Role, ...] = (Role.LEAD,)
    table: str = ""
    """Its table, if it comes as an SQLite database."""


IMPORTERS: list[Importer] = []
on_stored: list[Callable[[Batch], None]] = []
"""Called once all the files are stored, to note what the import as a whole leaves to be done."""


def listed(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def import_files(
    *,
    paths: Sequence[Path],
    study: Study | str | None,
    by: Member | None = None,
    validated: bool = False,
    dry_run: bool = False,
    country: str = "",
    level: str = "",
    models: Mapping[str, str] | None = None,
) -> Batch:
    """`paths` are files, folders or zips. `study` may be a name, created if it is new, or None for the only study."""
    default_level = parse_level(level) if level else None
    contents = _Contents(by)
    with opened(paths) as sources:
        each(sources, contents.read)
    if not contents.records:
        raise Refused(" ".join(["There is nothing to import.", *contents.skipped[:5]]))
    with transaction.atomic():
        pk = (study if isinstance(study, Study) else _study_for(study)).pk
        # A copy of its own, so that a grid widened and then rolled back is not left on the caller's.
        locked = Study.objects.select_for_update(no_key=True).get(pk=pk)
        batch = Batch(locked, by, validated, clean(country).strip(), default_level, models or {}, contents.files)
        for importer in sorted(contents.records, key=lambda importer: importer.order):
            importer.store(batch, contents.records[importer])
        batch.notes += contents.skipped
        for hook in on_stored:
            hook(batch)
        if batch.changes_anything:
            names = listed([name for name, _ in batch.files])
            record(batch.study, by, "files.imported", f"Imported files. {'. '.join(batch.summary())}. From {names}")
        transaction.set_rollback(dry_run)
    if isinstance(study, Study):
        study.refresh_from_db()
    return batch


class _Contents:
    """What the files hold, read while the database is still free for others."""

    def __init__(self, by: Member | None) -> None:
        self._by = by
        self._known = {column for importer in IMPORTERS for column in importer.columns}
        self._tables = [importer.table for importer in IMPORTERS if importer.table]
        self.records: dict[Importer, list[Any]] = {}
        self.files: list[tuple[str, str]] = []
        self.skipped: list[str] = []

    def read(self, source: Source) -> None:
        sheets = read_sheets(source.path, name=source.name, known=self._known, tables=self._tables)
        told = each(sheets, lambda sheet: (sheet, _importer_for(sheet)))
        usable = [(sheet, importer) for sheet, importer in told if importer and sheet.rows]
        if not usable:
            if any(importer for _, importer in told):
                self.skipped.append(f"Skipped {source.name}, which has a header but no rows.")
            elif source.chosen:
                raise Refused(_why_unknown(source.name, sheets))
            else:
                self.skipped.append(f"Skipped {source.name}, which holds nothing to import.")
            return
        if others := [f"“{sheet.name}”" for sheet, importer in told if not importer and sheet.rows]:
            self.skipped.append(f"Skipped in {source.name}, with nothing to import: sheet {listed(others)}.")
        each(usable, lambda pair: self._read_sheet(*pair, source))
        self.files.append((source.name, ", ".join(dict.fromkeys(importer.name for _, importer in usable))))

    def _read_sheet(self, sheet: Sheet, importer: Importer, source: Source) -> None:
        if self._by and not self._by.may(*importer.roles):
            roles = " or ".join(dict.fromkeys([*importer.roles, Role.LEAD]))
            raise Refused(f"{source.name} holds {importer.name}, which only a {roles} may import.")
        self.records.setdefault(importer, []).extend(importer.read(sheet, source.path.parent))


def _importer_for(sheet: Sheet) -> Importer | None:
    """Of the formats that recognise it, the latest stage's: a row about a question may repeat the question."""
    if recognising := [importer for importer in IMPORTERS if importer.recognises(sheet)]:
        return max(recognising, key=lambda importer: importer.order)
    nearest = max(IMPORTERS, key=lambda importer: len(importer.columns.intersection(sheet.columns)))
    if len(nearest.columns.intersection(sheet.columns)) >= _TELLING_COLUMNS:
        raise Refused(
            f"{sheet.where} looks like {nearest.name}, but a column that it needs is missing or has another name. "
            f"Its columns are {listed(sheet.columns, 20)}."
        )
    return None


def _why_unknown(name: str, sheets: list[Sheet]) -> str:
    if not sheets:
        return f"{name} is empty."
    kinds = ", ".join(importer.name for importer in sorted(IMPORTERS, key=lambda importer: importer.order))
    columns = listed([column[:40] for column in sheets[0].columns], 12)
    return f"{name} holds none of: {kinds}. Its columns are: {columns}."


def _study_for(name: str | None) -> Study:
    if name:
        return study_named(name) or create_study(name=name)
    # Real files never land in the demo by default.
    real = list(Study.objects.filter(is_demo=False)[:2])
    if not real:
        return create_study(name=DEFAULT_STUDY)
    return real[0] if len(real) == 1 else find_study(None)
