import pytest

from tests import factories
from tests.curation.workbench import toronto_cell
from tests.standins.web import Site


@pytest.fixture
def ana(study):
    return factories.make_member(study, "curator", name="Ana")


@pytest.fixture
def ben(study):
    return factories.make_member(study, "curator", name="Ben")


@pytest.fixture
def cell(study):
    return toronto_cell(study)


@pytest.fixture
def web():
    with Site() as site:
        yield site
