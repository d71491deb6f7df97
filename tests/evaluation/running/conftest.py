import pytest

from civi.clients import catalogue
from tests import factories


@pytest.fixture
def release(study):
    """Six questions, whose answer is C and H."""
    return factories.make_release(study)


@pytest.fixture(autouse=True)
def forget_catalogues():
    """A later stand-in may be given the same port."""
    catalogue._known.clear()
