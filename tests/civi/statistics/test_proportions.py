import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.api import OLS
from statsmodels.stats.proportion import proportion_confint

from civi.statistics.proportions import bootstrap_mean, clustered_interval, clustered_variance, mean_sd, share, wilson


def test_no_data_gives_none():
    assert share(0, 0) is wilson(0, 0) is clustered_interval([]) is bootstrap_mean([]) is mean_sd([]) is None
    assert share(0, 4) == 0


@pytest.mark.parametrize(("right", "percent", "margin"), [(3207, 78.28, 1.3), (2986, 72.88, 1.4), (1862, 45.45, 1.5)])
def test_the_papers_accuracies_and_margins(right, percent, margin):
    low, high = wilson(right, 4097)
    assert (round(100 * share(right, 4097), 2), round(50 * (high - low), 1)) == (percent, margin)


@pytest.mark.parametrize(("k", "n"), [(0, 1), (1, 1), (0, 10), (3, 10), (10, 10), (3207, 4097)])
def test_wilson_matches_statsmodels(k, n):
    assert wilson(k, n) == pytest.approx(proportion_confint(k, n, method="wilson"))


def test_clustered_variance_matches_statsmodels():
    pages = [(7, 7), (0, 5), (3, 9), (6, 6), (1, 3)]
    scores = [float(index < right) for right, n in pages for index in range(n)]
    groups = [page for page, (_, n) in enumerate(pages) for _ in range(n)]
    fit = OLS(scores, np.ones(len(scores))).fit(cov_type="cluster", cov_kwds={"groups": groups})
    assert clustered_variance(pages) == pytest.approx(fit.bse[0] ** 2)


@pytest.mark.parametrize("right_pages", [0, 400, 500])
def test_pages_that_stand_or_fall_whole_count_as_one_question_each(right_pages):
    pages = [(7, 7)] * right_pages + [(0, 7)] * (500 - right_pages)
    assert clustered_interval(pages) == pytest.approx(wilson(right_pages, 500), abs=2e-4)


def test_one_page_or_one_value_has_no_interval():
    assert clustered_interval([(3, 7), (0, 0)]) is bootstrap_mean([0.5]) is None
    assert mean_sd([0.9]) == (1, 0.9, None, None)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 10), st.integers(1, 10)).map(sorted), min_size=2, max_size=30))
def test_the_clustered_interval_holds_wilsons_and_stays_in_range(pages):
    low, high = clustered_interval(pages)
    plain = wilson(sum(right for right, _ in pages), sum(n for _, n in pages))
    assert 0 <= low <= plain.low < plain.high <= high <= 1


def test_the_clustered_interval_covers_the_truth_where_wilsons_does_not():
    random = np.random.RandomState(0)
    clustered = plain = 0
    for _ in range(1000):
        sizes = random.randint(3, 11, size=48)
        right = random.binomial(sizes, random.beta(2, 0.5, size=48))
        low, high = clustered_interval(np.column_stack([right, sizes]))
        clustered += low <= 0.8 <= high
        low, high = wilson(right.sum(), sizes.sum())
        plain += low <= 0.8 <= high
    assert plain < 850
    assert 930 <= clustered <= 975


@pytest.mark.parametrize("decimals", [1, 9])
def test_the_bootstrap_matches_scipy_in_any_order(decimals):
    values = np.random.RandomState(1).beta(0.5, 1, size=400).round(decimals)
    expected = stats.bootstrap([values], np.mean, method="percentile", random_state=0).confidence_interval
    assert bootstrap_mean(values, resamples=5000) == pytest.approx(tuple(expected), abs=0.002)
    assert bootstrap_mean(values) == bootstrap_mean(values[::-1]) != bootstrap_mean(values, seed=1)


def test_mean_and_sd_match_scipy():
    values = [0.88, 0.92, 0.927, 0.947, 0.96]
    summary = mean_sd(values)
    assert (summary.mean, summary.sd) == pytest.approx((np.mean(values), np.std(values, ddof=1)))
    assert summary.interval == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
