"""Exporting anything that a stage has registered, a piece at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from civi.errors import Refused
from civi.models import Member, Role, Study
from civi.tables import CONTENT_TYPES, write_rows

Rows = Iterable[Mapping[str, Any]]


@dataclass(frozen=True)
class Exporter:
    kind: str
    """Its name in `civi export KIND` and in URLs."""
    label: str
    roles: tuple[Role, ...]
    columns: Sequence[str]
    rows: Callable[[Study, Any, Member | None], Rows]
    """Given the study, the chosen release or None, and the member who asks, or None on the command line.

    It may refuse, before its first row.
    """
    detail: str = ""
    """One line for the download page."""
    order: int = 50
    needs_release: bool = False
    formats: tuple[str, ...] = tuple(CONTENT_TYPES)


EXPORTERS: list[Exporter] = []

release_lists: list[Callable[[Study], Iterable[Any]]] = []
"""How the foundation learns a study's releases, oldest first. Each has a `pk` and a `name`."""


def exporter_for(kind: str) -> Exporter:
    for exporter in EXPORTERS:
        if exporter.kind == kind:
            return exporter
    kinds = ", ".join(exporter.kind for exporter in sorted(EXPORTERS, key=lambda exporter: exporter.order))
    raise Refused(f"There is no export named “{kind}”. Choose from: {kinds}.")


def releases_of(study: Study) -> list[Any]:
    return [release for releases in release_lists for release in releases(study)]


def release_named(study: Study, name: str | None) -> Any:
    """Without a name: the latest release, or None if there is none."""
    releases = releases_of(study)
    if not name:
        return releases[-1] if releases else None
    for release in releases:
        if release.name == name:
            return release
    known = ", ".join(f"“{release.name}”" for release in releases)
    raise Refused(f"There is no release named “{name}”." + (f" The releases are {known}." if known else ""))


class Export:
    """The bytes of one file. Whatever is refused is refused here, before any of them is sent."""

    def __init__(self, exporter: Exporter, *, study: Study, release: Any, by: Member | None, format: str) -> None:
        if format not in exporter.formats:
            raise Refused(f"The {exporter.kind} export is written as {' or '.join(exporter.formats)}, not “{format}”.")
        if exporter.needs_release and release is None:
            raise Refused(f"The {exporter.kind} export is of a release. Freeze one first.")
        self.count = 0
        rows = iter(exporter.rows(study, release, by))
        self._pieces = write_rows(exporter.columns, self._counted(next(rows, None), rows), format=format)

    def _counted(self, row: Mapping[str, Any] | None, rest: Iterator[Mapping[str, Any]]) -> Rows:
        while row is not None:
            self.count += 1
            yield row
            row = next(rest, None)

    def __iter__(self) -> Iterator[bytes]:
        return self._pieces
