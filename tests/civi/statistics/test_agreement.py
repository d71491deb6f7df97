import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.inter_rater import cohens_kappa

from civi.statistics.agreement import NO_OVERLAP, ONE_LABEL, agreement, krippendorff_alpha

GWET = [[13, 0, 0], [0, 20, 7], [0, 4, 56]]


def units_of(table):
    return [(i, j) for i, row in enumerate(table) for j, count in enumerate(row) for _ in range(count)]


def test_the_values_published_with_irrcac():
    result = agreement(GWET)
    assert (result.n, result.raw.value) == (100, 0.89)
    values = (result.kappa.value, result.alpha.value, result.ac1.value)
    assert values == pytest.approx((0.7964094, 0.7972585, 0.8493305), abs=5e-8)
    assert (result.kappa.se, result.ac1.se) == pytest.approx((0.0589, 0.0432), abs=5e-5)


def test_a_table_consistent_with_the_paper():
    result = agreement([[4097, 69], [70, 118]])
    assert (result.n, round(result.raw.value, 3)) == (4354, 0.968)
    assert (round(result.kappa.value, 4), round(result.ac1.value, 4)) == (0.6127, 0.9652)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.lists(st.integers(1, 40), min_size=3, max_size=3), min_size=3, max_size=3))
def test_kappa_and_alpha_match_other_libraries(table):
    result, expected = agreement(table), cohens_kappa(np.array(table))
    assert (result.kappa.value, result.kappa.se) == pytest.approx((expected.kappa, expected.std_kappa), abs=1e-9)
    alpha = krippendorff.alpha(np.array(units_of(table)).T, level_of_measurement="nominal")
    assert result.alpha.value == pytest.approx(alpha, abs=1e-9)


def test_no_overlap_is_not_defined():
    result = agreement([[0, 0], [0, 0]])
    assert {*result[1:], krippendorff_alpha([["A"], ["B", None]])} == {(None, None, None, NO_OVERLAP)}


def test_one_label_leaves_only_raw_agreement():
    result = agreement([[30, 0], [0, 0]])
    assert result.raw.value == 1
    assert {*result[2:], krippendorff_alpha([["A", "A"], ["B"]])} == {(None, None, None, ONE_LABEL)}


@pytest.mark.parametrize(("table", "kappa"), [([[9, 0], [0, 4]], 1), ([[28, 3], [0, 0]], 0), ([[0, 1], [0, 0]], 0)])
def test_an_interval_of_no_width_is_withheld(table, kappa):
    assert agreement(table).kappa == (kappa, 0, None, None)


def test_many_raters_with_gaps_match_the_krippendorff_package_and_a_jackknife():
    random = np.random.RandomState(0)
    ratings = np.where(
        random.random_sample((5, 200)) < 0.7, random.randint(4, size=200), random.randint(4, size=(5, 200))
    )
    ratings = np.where(random.random_sample(ratings.shape) < 0.3, np.nan, ratings)
    result = krippendorff_alpha([None if np.isnan(label) else label for label in unit] for unit in ratings.T)
    assert result.value == pytest.approx(krippendorff.alpha(ratings, level_of_measurement="nominal"))
    left_out = [krippendorff.alpha(np.delete(ratings, unit, 1), level_of_measurement="nominal") for unit in range(200)]
    assert result.se == pytest.approx(np.std(left_out) * np.sqrt(199), rel=0.02)


def test_both_alphas_agree_for_two_raters():
    many, two = krippendorff_alpha(units_of(GWET)), agreement(GWET).alpha
    assert many.value == pytest.approx(two.value)
    assert many.se == pytest.approx(two.se, rel=0.01)
