import pytest

from tests.factories import make_member, make_page, make_question


@pytest.fixture
def ann(study):
    return make_member(study, "validator", name="Ann")


@pytest.fixture
def bob(study):
    return make_member(study, "validator", name="Bob")


@pytest.fixture
def questions(study):
    """Two pages of one cell, with two questions each, in queue order. They were created in another order."""
    pages = [make_page(study), make_page(study, title="Visitor passes")]
    return sorted((make_question(page) for page in pages * 2), key=lambda question: question.page_id)
