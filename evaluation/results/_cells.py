"""The cells of a release's questions, as they were when it was frozen."""

from typing import NamedTuple

from civi.strata import Level
from evaluation.measures.facts import Array, Questions
from validation.former_places import former_places
from validation.models import Release


class CellNames(NamedTuple):
    country: str
    level: str
    function: str
    level_name: str


def released_cells(release: Release, questions: Questions) -> tuple[Array, dict[int, CellNames]]:
    """A number for each question's cell, and the cells by those numbers."""
    import numpy as np

    if not (former := former_places(release)):
        used = set(questions.cell.tolist())
        return questions.cell, {
            cell.pk: CellNames(cell.country.name, cell.level, cell.division, cell.level_name)
            for cell in release.study.cells.select_related("country")
            if cell.pk in used
        }
    numbers: dict[CellNames, int] = {}
    cells = (
        CellNames(row["country"], row["level"], row["cofog"], row["level_name"] or Level(row["level"]).label)
        for row in map(former.__getitem__, questions.ids.tolist())
    )
    of_questions = np.array([numbers.setdefault(cell, len(numbers)) for cell in cells])
    return of_questions, {number: cell for cell, number in numbers.items()}
