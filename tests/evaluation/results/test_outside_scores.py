import pytest

from civi.errors import Refused
from evaluation.results.outside_scores import read_scores

MODELS = ["one/model-5", "one/model-5.4", "two/twin", "three/twin"]


@pytest.mark.parametrize(
    ("line", "score"),
    [
        ("one/model-5.4,1450", 1450),
        ("Model 5.4\t1,450", 1450),
        ('"model-5.4","1,450.5"', 1450.5),
        ("model-5.4; 0,125", 0.125),
        ("| MODEL-5.4 | 71.5% |", 71.5),
        ("\ufeffmodel 5.4: −3", -3),
    ],
)
def test_a_line_is_read_as_people_paste_it(line, score):
    assert read_scores(f"Model, Score\r\n{line}\r\n\r\nsomeone else 9\none/model-5, \n", MODELS) == {
        "one/model-5.4": score
    }


@pytest.mark.parametrize(
    ("text", "reason"),
    [("twin 1", "could mean three/twin or two/twin"), ("model-5 1\nmodel-5 2", "Line 2"), ("\n" * 501, "at most 500")],
)
def test_doubt_is_refused(text, reason):
    with pytest.raises(Refused, match=reason):
        read_scores(text, MODELS)
