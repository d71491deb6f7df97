import pytest

from tests.whole_app import marked_up_study


@pytest.fixture
def world(civi, llm, exa):
    return marked_up_study.build(civi, llm, exa)
