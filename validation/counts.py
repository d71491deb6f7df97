"""Questions per cell, laid out as the paper's Table 4."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from django.db.models import Count, Q, QuerySet

from civi.models import AuditEvent, Study
from civi.strata import DIVISIONS, Level
from curation.grid import cells_in_order
from curation.levels import shared_level_name
from curation.models import Cell
from validation.models import Question


@dataclass(frozen=True)
class CellCount:
    cell: Cell
    count: int
    thin: bool
    change: int = 0


@dataclass(frozen=True)
class Row:
    country: str
    level: str
    cells: list[CellCount]
    unused: bool = False

    @property
    def total(self) -> int:
        return sum(cell.count for cell in self.cells)


@dataclass(frozen=True)
class CountTable:
    rows: list[Row]
    thin_below: int

    @property
    def divisions(self) -> list[tuple[str, str]]:
        return [(item.cell.division, DIVISIONS[item.cell.division]) for row in self.rows[:1] for item in row.cells]

    @property
    def column_totals(self) -> list[int]:
        return [sum(item.count for item in column) for column in zip(*(row.cells for row in self.rows), strict=True)]

    @property
    def total(self) -> int:
        return sum(row.total for row in self.rows)

    @property
    def by_level(self) -> dict[str, int]:
        levels = ((level, [row for row in self.rows if row.cells[0].cell.level == level]) for level in Level.values)
        return {
            shared_level_name(level, (row.level for row in rows)): sum(row.total for row in rows)
            for level, rows in levels
            if rows
        }

    @property
    def by_country(self) -> dict[str, int]:
        return {name: sum(row.total for row in rows) for name, rows in groupby(self.rows, lambda row: row.country)}

    @property
    def thin(self) -> list[CellCount]:
        return [item for row in self.rows for item in row.cells if item.thin]

    @property
    def size(self) -> int:
        return sum(len(row.cells) for row in self.rows if not row.unused)

    @property
    def has_unused(self) -> bool:
        return any(row.unused for row in self.rows)

    @cached_property
    def thin_stands_out(self) -> bool:
        """A badge on most cells would single out none."""
        return len(self.thin) <= self.size / 2


def count_table(study: Study, questions: QuerySet[Question], earlier: QuerySet[Question] | None = None) -> CountTable:
    """A cell is thin below what the study's target of pages would give at the fewest questions a page."""
    thin_below = study.pages_per_cell * study.min_questions
    now = _per_cell(questions)
    before = now if earlier is None else _per_cell(earlier)

    unused = _unused_levels(study)

    def counted(cell: Cell, is_unused: bool) -> CellCount:
        count = now.get(cell.pk, 0)
        return CellCount(cell, count, count < thin_below and not is_unused, count - before.get(cell.pk, 0))

    def row(cells: list[Cell]) -> Row:
        is_unused = (cells[0].country_id, cells[0].level) in unused
        return Row(cells[0].country.name, cells[0].level_name, [counted(one, is_unused) for one in cells], is_unused)

    places = groupby(cells_in_order(study), lambda cell: (cell.country_id, cell.level))
    return CountTable([row(list(cells)) for _, cells in places], thin_below)


def _unused_levels(study: Study) -> set[tuple[int, str]]:
    """An import brings a country in with all its levels. Those that nobody has begun are no gap in the study."""
    if not AuditEvent.objects.filter(study=study, action="files.imported").exists():
        return set()
    has_work = Q(pk__in=study.pages.values("cell")) | Q(pk__in=study.questions.values("cell"))
    begun = set(study.cells.filter(has_work | Q(curators__isnull=False)).values_list("country", "level"))
    return {(country, level) for country, _ in begun for level in Level.values} - begun


def _per_cell(questions: QuerySet[Question]) -> dict[int, int]:
    return dict(questions.values_list("cell").annotate(Count("pk")))
