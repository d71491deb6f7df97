from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from civi.errors import Refused
from civi.statistics.sampling import largest_remainder, stratified_sample


def test_the_papers_levels_share_a_subset():
    sizes = {"federal": 1310, "state": 1334, "local": 1453}
    assert largest_remainder(sizes, 150) == {"federal": 48, "state": 49, "local": 53}


def test_ties_go_to_the_larger_stratum_then_the_first_key():
    assert largest_remainder({"a": 1, "b": 3}, 2) == {"a": 0, "b": 2}
    assert largest_remainder({"b": 5, "a": 5}, 1) == {"a": 1, "b": 0}


@settings(derandomize=True)
@given(st.dictionaries(st.integers(), st.integers(0, 200)), st.floats(0, 1))
def test_shares_add_up_and_are_within_one_of_proportional(sizes, fraction):
    population = sum(sizes.values())
    total = int(population * fraction)
    shares = largest_remainder(sizes, total)
    assert sum(shares.values()) == total
    assert all(abs(shares[key] - size * total / (population or 1)) < 1 for key, size in sizes.items())


def test_too_large_a_subset_is_refused():
    with pytest.raises(Refused, match="A subset of 4 cannot be drawn from 3"):
        stratified_sample({"a": "xyz"}, 4, seed=0)


def test_a_seed_always_draws_the_same_subset():
    assert stratified_sample({"b": range(10, 30), "a": range(10)}, 6, seed=1) == [0, 7, 11, 16, 18, 25]


def test_every_item_is_equally_likely():
    drawn = Counter(item for seed in range(1000) for item in stratified_sample({"a": range(10)}, 3, seed=seed))
    assert all(250 < drawn[item] < 350 for item in range(10))
