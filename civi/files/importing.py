"""Importing files of any registered format: all or nothing, in any order, and repeatable."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.db import transaction

from civi.audit import record
from civi.errors import Refused
from civi.models import Member, Study
from civi.studies import create_study, find_study, study_named
from civi.tables import Row, Sheet, read_sheets

DEFAULT_STUDY = "My study"


@dataclass
class Batch:
    """One import: what it goes into, and what became of it."""

    study: Study
    by: Member | None
    validated: bool
    tally: Counter[tuple[str, str]] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def count(self, things: str, outcome: str, number: int = 1) -> None:
        if number:
            self.tally[things, outcome] += number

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


IMPORTERS: list[Importer] = []


@contextmanager
def reading(row: Row, column: str) -> Iterator[None]:
    """Give a refusal the file, sheet, row and column."""
    try:
        yield
    except Refused as refusal:
        raise row.problem(column, str(refusal)) from refusal


def import_files(
    *,
    paths: Sequence[Path],
    study: Study | str | None,
    by: Member | None = None,
    validated: bool = False,
    dry_run: bool = False,
) -> Batch:
    """`study` may be a name, which is created if it is new, or None for the only study."""
    records = _read(paths)
    with transaction.atomic():
        batch = Batch(study if isinstance(study, Study) else _study_for(study), by, validated)
        Study.objects.select_for_update(no_key=True).get(pk=batch.study.pk)
        for importer in sorted(records, key=lambda importer: importer.order):
            importer.store(batch, records[importer])
        if any(outcome != "unchanged" for _, outcome in batch.tally):
            names = ", ".join(path.name for path in paths)
            record(batch.study, by, "files.imported", f"Imported {names}. {'. '.join(batch.summary())}")
        transaction.set_rollback(dry_run)
    return batch


def _read(paths: Sequence[Path]) -> dict[Importer, list[Any]]:
    known = {column for importer in IMPORTERS for column in importer.columns}
    records: dict[Importer, list[Any]] = {}
    for path in paths:
        sheets = read_sheets(path, name=path.name, known=known)
        if not sheets:
            raise Refused(f"{path.name} is empty.")
        for sheet in sheets:
            importer = next((importer for importer in IMPORTERS if importer.recognises(sheet)), None)
            if importer is None:
                kinds = ", ".join(importer.name for importer in IMPORTERS)
                raise Refused(f"{path.name} holds none of: {kinds}. Its columns are {', '.join(sheet.columns[:12])}.")
            records.setdefault(importer, []).extend(importer.read(sheet, path.parent))
    return records


def _study_for(name: str | None) -> Study:
    if name:
        return study_named(name) or create_study(name=name)
    # Real files never land in the demo by default.
    real = list(Study.objects.filter(is_demo=False)[:2])
    if not real:
        return create_study(name=DEFAULT_STUDY)
    return real[0] if len(real) == 1 else find_study(None)
