"""The registry of import formats."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from civi.files import batches
from civi.files.sources import Source
from civi.models import Role
from civi.tables import Sheet

Store = Callable[[batches.Batch, list[Any]], None]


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
    benchmark: str = "questions"
    """The one that importing it turns on."""
    claims: Callable[[Path], bool] = lambda path: False
    """For a format that is a whole folder or zip: whether this is one. No sheet in it is then read."""
    read_claimed: Callable[[Sequence[Path]], list[Any]] = lambda paths: []
    """Its records may read the files until they are stored."""


IMPORTERS: list[Importer] = []
around_storing: list[Callable[[batches.Batch], AbstractContextManager[None]]] = []
"""Entered while the files are stored, to compare the study before and after."""
on_stored: list[Callable[[batches.Batch], None]] = []
"""Called once all the files are stored, to note what the import as a whole leaves to be done."""


def importers() -> list[Importer]:
    return sorted(IMPORTERS, key=lambda importer: importer.order)
