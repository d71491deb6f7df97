import pytest

from tests.publishing import marked_study


@pytest.fixture
def marked(db):
    return marked_study.build()
