"""Exporting anything that a stage has registered, a piece at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from civi.errors import Refused
from civi.models import Member, Role, Study
from civi.tables import ROW_FORMATS, write_rows

Rows = Iterable[Mapping[str, Any]]


@dataclass(frozen=True)
class Exporter:
    kind: str
    """Its name in `civi export KIND` and in URLs."""
    label: str
    roles: tuple[Role, ...]
    columns: Sequence[str] = ()
    rows: Callable[[Study, Any, Member | None], Rows] = lambda study, release, member: ()
    """Given the study, the chosen release or None, and the member who asks, or None on the command line.

    It may refuse, before its first row.
    """
    detail: str = ""
    """One line for the download page."""
    order: int = 50
    needs_release: bool = False
    formats: tuple[str, ...] = ROW_FORMATS
    table_columns: Sequence[str] = ()
    """Where CSV and xlsx have other columns than JSON Lines. The rows then hold both."""
    write: Callable[[Study, Any, Member | None, bool], Iterator[bytes]] | None = None
    """For a file that is not rows. Its last argument says whether page text was asked for."""

    @property
    def offers_page_text(self) -> bool:
        return self.write is not None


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

    def __init__(
        self, exporter: Exporter, *, study: Study, release: Any, by: Member | None, format: str, page_text: bool = False
    ) -> None:
        if format not in exporter.formats:
            endings = " or ".join(f".{ending}" for ending in exporter.formats)
            raise Refused(f"The name of the {exporter.kind} file must end in {endings}.")
        if exporter.needs_release and release is None:
            raise Refused(f"The {exporter.kind} export is made from a release. Freeze one first.")
        self.count = 0
        if exporter.write:
            self._pieces = exporter.write(study, release, by, page_text)
            return
        rows = iter(exporter.rows(study, release, by))
        columns = exporter.table_columns if format != "jsonl" and exporter.table_columns else exporter.columns
        self._pieces = write_rows(columns, self._counted(next(rows, None), rows), format=format)

    def _counted(self, row: Mapping[str, Any] | None, rest: Iterator[Mapping[str, Any]]) -> Rows:
        while row is not None:
            self.count += 1
            yield row
            row = next(rest, None)

    def __iter__(self) -> Iterator[bytes]:
        return self._pieces
