import pytest

from tests import factories


@pytest.fixture
def researcher(study):
    return factories.make_member(study, "researcher")
