import pytest

from validation.generation.cues import find_cues
from validation.letters import LETTERS

EVEN = ["same"] * 8


def test_a_balanced_set_has_no_cue():
    letters, sizes, lengths = find_cues((EVEN, letter) for letter in LETTERS * 10)
    assert [rate.share for rate in letters.rates] == [0.125] * 8
    assert [rate.count for rate in sizes.rates] == [80, 0, 0, 0, 0, 0, 0, 0]
    assert [rate.count for rate in lengths.rates] == [0, 80, 0]
    assert not (letters.suspicious or lengths.suspicious)


def test_a_favourite_letter_and_longer_answers_are_named():
    long_a = ["much the longest", *EVEN[1:]]
    letters, sizes, lengths = find_cues([(long_a, "A")] * 30 + [(long_a, "BC")] * 10)
    assert letters.finding == "A is correct in 75% of questions, where an even spread gives 16%."
    assert letters.rates[0].interval == pytest.approx((0.598, 0.858), abs=0.001)
    assert "Always answering A would score 75%" in sizes.finding
    assert lengths.finding == "Correct options tend to be longer: 13 characters on average, against 4 for wrong ones."


def test_nothing_is_reported_without_data():
    assert find_cues([]) == []
    assert [cue.name for cue in find_cues([(EVEN, LETTERS)])] == ["letter", "size"]
