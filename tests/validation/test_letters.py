import pytest

from civi.errors import Refused
from validation.letters import parse_letters


@pytest.mark.parametrize(
    "typed",
    ["C,H", "c; h", "CH", "hc", "C and H", "{C, H}", "['C', 'H']", "C|H", '["H", "C"]', "C,\xa0H, C.", ["H", "c"]],
)
def test_letters_are_read_however_they_are_typed(typed):
    assert parse_letters(typed) == "CH"


@pytest.mark.parametrize("typed", ["", "  ", "[]", []])
def test_blank_is_no_letters(typed):
    assert parse_letters(typed) == ""


@pytest.mark.parametrize("typed", ["C, J", "N/A", "3", "B or C", "A-C", "none", "Each", "bad", "and", "?"])
def test_anything_else_is_refused_by_name(typed):
    with pytest.raises(Refused) as refusal:
        parse_letters(typed)
    assert typed in str(refusal.value)
