import pytest

from tests.made_up_answers import make_questions


@pytest.fixture
def release(study):
    """Two questions each for Canada, Ontario, Toronto, Australia and Queensland."""
    return make_questions(study, 10, per_page=2)
