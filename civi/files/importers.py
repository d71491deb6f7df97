"""The registry of import formats, and the state of one import."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from civi.files.sources import Source
from civi.models import Member, Role, Study
from civi.strata import Level
from civi.tables import Sheet

LEFT_ALONE = ("unchanged", "skipped")


@dataclass
class Batch:
    """One import: its study and options, and the counts and notes that it reports."""

    study: Study
    by: Member | None
    validated: bool
    country: str
    """The default country, as `level` is the default level, for rows that give none."""
    level: Level | None
    models: Mapping[str, str]
    """Providers' ids, by the names that files give to models."""
    release: str
    """The name of the release that answers belong to, if it is not the latest."""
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


Store = Callable[[Batch, list[Any]], None]


@dataclass(frozen=True)
class Importer:
    order: int
    """Lower is stored first: pages before their questions, and questions before their verdicts."""
    name: str
    columns: frozenset[str]
    recognises: Callable[[Sheet], bool]
    read: Callable[[Sheet, Source], list[Any]]
    """Slow work belongs here, before the database is locked."""
    store: Store
    roles: tuple[Role, ...] = (Role.LEAD,)
    table: str = ""
    """Its table, if it comes as an SQLite database."""
    later: tuple[tuple[int, Store], ...] = ()
    """Further steps over the same records, each with its own place in the order."""


IMPORTERS: list[Importer] = []
around_storing: list[Callable[[Batch], AbstractContextManager[None]]] = []
"""Entered while the files are stored, to compare the study before and after."""
on_stored: list[Callable[[Batch], None]] = []
"""Called once all the files are stored, to note what the import as a whole leaves to be done."""


def importers() -> list[Importer]:
    return sorted(IMPORTERS, key=lambda importer: importer.order)
