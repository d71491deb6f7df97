"""The registry of export formats, and writing one a piece at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from civi.database import read_snapshot
from civi.errors import Refused
from civi.models import Member, Role, Study
from civi.tables import ROW_FORMATS, write_rows

Rows = Iterable[Mapping[str, Any]]

# Its open quote makes it faulty as CSV and as JSON, so that the rows before it do not pass for all of them.
CUT_SHORT = b'\n"This export failed here, so the file is not whole. Export it again.\n'
_PIECE_BYTES = 65_536


@dataclass
class Scopes:
    """The parts of a study to which an export can be limited. The stage that has them fills in `SCOPES`."""

    noun: str = "part"
    """What one is called, on the page and as the address's parameter."""
    of: Callable[[Study], Sequence[Any]] = lambda study: ()
    """A study's, the latest first. Each has a `pk` and a `name`."""


SCOPES = Scopes()


@dataclass(frozen=True)
class Exporter:
    kind: str
    """Its name in `civi export KIND` and in URLs."""
    label: str
    roles: tuple[Role, ...]
    columns: Sequence[str] = ()
    rows: Callable[[Study, Any, Member | None], Rows] = lambda study, scope, member: ()
    """Given the study, the chosen scope or None, and the member who asks, or None on the command line."""
    detail: str = ""
    """One line for the download page."""
    order: int = 50
    needs_scope: bool = False
    formats: tuple[str, ...] = ROW_FORMATS
    table_columns: Sequence[str] = ()
    """Where CSV and xlsx have other columns than JSON Lines. The rows then hold both."""
    write: Callable[[Study, Any, bool], Iterator[bytes]] | None = None
    """For a file that is not rows. Its last argument says whether page text was asked for."""

    @property
    def offers_page_text(self) -> bool:
        return self.write is not None


EXPORTERS: list[Exporter] = []


def exporters() -> list[Exporter]:
    return sorted(EXPORTERS, key=lambda exporter: exporter.order)


def exporter_for(kind: str) -> Exporter:
    by_kind = {exporter.kind: exporter for exporter in exporters()}
    if kind not in by_kind:
        raise Refused(f"There is no export named “{kind}”. Choose from: {', '.join(by_kind)}.")
    return by_kind[kind]


@dataclass
class Export:
    """One exported file. Its constructor does all the refusing, so that no download begins and then is refused."""

    exporter: Exporter
    study: Study
    scope: Any
    by: Member | None
    format: str
    page_text: bool = False
    count: int = 0
    """The rows that are written so far."""

    def __post_init__(self) -> None:
        if self.format not in self.exporter.formats:
            endings = " or ".join(f".{ending}" for ending in self.exporter.formats)
            raise Refused(f"The name of the {self.exporter.kind} file must end in {endings}.")
        if self.exporter.needs_scope and self.scope is None:
            raise Refused(f"The {self.exporter.kind} export is made from a {SCOPES.noun}. Freeze one first.")

    def pieces(self) -> Iterator[bytes]:
        try:
            with read_snapshot():
                yield from _gathered(self._content())
        except Exception:
            yield CUT_SHORT
            raise

    def _content(self) -> Iterator[bytes]:
        exporter = self.exporter
        if exporter.write:
            return exporter.write(self.study, self.scope, self.page_text)
        columns = exporter.table_columns if self.format != "jsonl" and exporter.table_columns else exporter.columns
        return write_rows(columns, self._rows(), format=self.format)

    def _rows(self) -> Rows:
        for row in self.exporter.rows(self.study, self.scope, self.by):
            self.count += 1
            yield row


def _gathered(small: Iterator[bytes]) -> Iterator[bytes]:
    """Join small pieces into large ones, but yield the first at once, so that the download starts."""
    yield next(small, b"")
    gathered = bytearray()
    for piece in small:
        gathered += piece
        if len(gathered) >= _PIECE_BYTES:
            yield bytes(gathered)
            gathered.clear()
    yield bytes(gathered)
