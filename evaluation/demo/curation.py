"""The demo's cells have their responsible bodies, and each has a candidate left to judge."""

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
        # The first country stays unassigned, so that a newcomer can sign a cell off as the lead too.
        if cell.country != cells[0].country:
            assign(cell=cell, add=curators, by=None)
