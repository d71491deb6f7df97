"""An exhibit: a finding, the table behind it and perhaps a chart. Pages, downloads and reports all draw from these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from civi.exhibits.charts.shapes import Drawing
from civi.exhibits.charts.writing import as_linked_svg, as_svg
from civi.exhibits.entries import Entry, Rows

_ADVICE = " To mend this, "


def with_advice(warning: str, advice: str) -> str:
    """A warning that goes on to tell the study's team what to do. `for_readers` leaves that out."""
    return f"{warning}{_ADVICE}{advice}."


@dataclass(frozen=True)
class Exhibit:
    """A finding with its table and chart. Without rows, `finding` says what to do to get some."""

    title: str
    finding: str
    columns: Sequence[str] = ()
    rows: Rows = ()
    totals: Rows = ()
    chart: Drawing | None = None
    notes: Sequence[str] = ()
    runs: list[Any] = field(default_factory=list)
    """The benchmark's own objects for the runs that it uses. Nothing in this package reads them."""
    basis: str = ""
    """One line on the data behind it, printed with every format."""
    slug: str = ""
    warnings: Sequence[str] = ()
    """Sentences on why its figures may mislead. They stand beside the finding, in every format."""
    constants: Mapping[str, float | str] = field(default_factory=dict)
    """What the finding or notes say and the table does not, as columns for every row of the CSV."""

    def for_readers(self) -> "Exhibit":
        return replace(self, warnings=[warning.rsplit(_ADVICE, 1)[0] for warning in self.warnings])

    @property
    def formats(self) -> dict[str, str]:
        return {"csv": "CSV", "tex": "LaTeX"} | ({"svg": "SVG", "pdf": "PDF", "png": "PNG"} if self.chart else {})

    @property
    def linked_svg(self) -> str:
        return as_linked_svg(self.chart) if self.chart else ""

    @property
    def svg(self) -> str:
        return as_svg(self.chart, self.finding) if self.chart else ""

    @property
    def narrow_svg(self) -> str:
        return as_svg(self.chart.narrow, self.finding) if self.chart and self.chart.narrow else ""

    @property
    def body(self) -> list[list[tuple[str, Entry]]]:
        """The rows, with each entry's column title."""
        return [list(zip(self.columns, row, strict=True)) for row in self.rows]

    @property
    def foot(self) -> list[list[tuple[str, Entry]]]:
        return [list(zip(self.columns, row, strict=True)) for row in self.totals]

    @property
    def headings(self) -> list[tuple[str, bool]]:
        """Each column's title, and whether it holds numbers."""
        return [(title, any(row[at].is_number for row in self.rows)) for at, title in enumerate(self.columns)]
