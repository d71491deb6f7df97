import pytest

from tests.factories import client_for, make_member
from tests.made_up_answers import make_baseline, make_questions, make_run, make_subset

AWKWARD = "=sum(<b>) $\\frac_%&"


@pytest.fixture
def researcher(study):
    return make_member(study, "researcher")


@pytest.fixture
def client(researcher):
    return client_for(researcher)


@pytest.fixture
def release(study):
    return make_questions(study, 12, per_page=2)


@pytest.fixture
def results(release):
    """Something for every exhibit."""
    spent = {
        "cost": 0.01,
        "seconds": 2,
        "cited": lambda place: ["https://canada.ca/", "https://town.gov/"][: place % 3],
    }
    first = make_run(release, "first", "C+=+++BRG0?w", answers=spent)
    make_run(release, "first", "......+ww", parent=first)
    make_run(release, "first", "+w++++++++w.", repeat=2)
    make_run(release, "first", "=n=n=n=n=n=n", condition="closed-book")
    make_run(release, "first", "==n==n", condition="rag", answers={"cut_off": True})
    make_run(release, AWKWARD, "CRRB+=+GG+..", answers=spent | {"cost": 0.02})
    make_run(release, "third", "+wwwwwwn+", imported=True)
    make_baseline(make_subset(release, [0, 1, 4, 7]), "+++n", "++++")
    return release
