"""How far validators agree, on first and independent verdicts."""

from collections import defaultdict

from civi.models import Study
from validation.models import CRITERIA, Verdict


def agreement_table(study: Study) -> list[list[int]]:
    """Rows are seat 1 and columns seat 2, each accept then reject."""
    verdicts = Verdict.objects.filter(question__study=study, question__revision=1, handed_in_at__isnull=False)
    rejected: dict[int, dict[int, bool]] = defaultdict(dict)
    for question, seat, *passes in verdicts.values_list("question", "seat", *CRITERIA):
        rejected[question][seat] = not all(passes)
    table = [[0, 0], [0, 0]]
    for seats in rejected.values():
        if len(seats) == 2:
            table[seats[1]][seats[2]] += 1
    return table
