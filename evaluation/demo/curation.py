"""The demo's cells have their bodies and their curator, and each has a candidate left to judge."""

from civi.models import Study
from curation.cells.bodies import bodies_of, set_domains
from curation.cells.signing import assign
from curation.grid import cells_in_order


def prepare(study: Study) -> None:
    curators = list(study.members.filter(is_curator=True))
    cells = cells_in_order(study)
    bodies = bodies_of(cells)
    for cell in cells:
        for body in bodies[cell.pk]:
            set_domains(cell=cell, institution=body.institution, domains=body.domains, by=None)
        assign(cell=cell, add=curators, by=None)
