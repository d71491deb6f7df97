import random

import pytest

from validation.duplicates import RIVALS, DuplicateIndex, Gist

STEM = "How much must a resident pay when renewing an annual street parking permit online? (Select all that apply)"


def gist(stem=STEM, answer="$50 a year", *, jurisdiction=1, page=1):
    return Gist.of(jurisdiction, page, stem, [answer, "Something else"], "A")


@pytest.mark.parametrize(
    ("other", "repeats"),
    [
        (gist(STEM.upper().replace(" A ", " THE "), page=2), True),
        (gist(STEM.replace("How much", "How much money"), page=2), True),
        (gist(answer="$60 a year"), True),
        (gist(answer="$60 a year", page=2), False),
        (gist(jurisdiction=2, page=2), False),
        (gist(STEM.replace("online", "online in 2027")), False),
        (gist(STEM.replace("online", "late"), "A surcharge"), False),
        (gist(STEM.replace("street parking", "parking street"), "$60 a year"), False),
        (gist("Where do I collect a permit?"), False),
    ],
)
def test_a_duplicate_asks_the_same_thing_in_the_same_jurisdiction(other, repeats):
    index = DuplicateIndex()
    index.add("q1", gist())
    assert index.duplicate_of(other) == ("q1" if repeats else "")


def test_the_index_finds_what_comparing_every_pair_would_in_bounded_work(monkeypatch):
    rng, words = random.Random(0), [a + b for a in "bcdfg" for b in ("ax", "ex", "ix")]
    gists = [gist(" ".join(rng.sample(words, 9)), page=page) for page in range(1500)]
    index = DuplicateIndex()
    for number, new in enumerate(gists[:RIVALS]):
        assert bool(index.duplicate_of(new)) == any(map(new.repeats, gists[:number]))
        index.add(str(number), new)

    for new in gists:
        index.add("q", new)
    compared = []
    monkeypatch.setattr(Gist, "repeats", lambda self, other: compared.append(other))
    index.duplicate_of(gists[0])
    assert 0 < len(compared) <= 3 * RIVALS
