from itertools import product

import numpy as np
import pytest
from scipy import stats
from statsmodels.api import OLS

from civi.statistics.bootstrap import cluster_bootstrap_difference, cluster_bootstrap_mean
from civi.statistics.comparisons import human_mean, paired_difference_of_pages
from civi.statistics.proportions import clustered_interval

RANDOM = np.random.RandomState(1)
CLUSTERS = RANDOM.randint(30, size=400)
FIRST, SECOND = (RANDOM.beta(shape, 0.3, size=30)[CLUSTERS] * RANDOM.uniform(0.8, 1, 400) for shape in (0.6, 0.3))


def keyed(values):
    return dict(enumerate(values.tolist()))


def by_cluster(*columns):
    return np.array([np.bincount(CLUSTERS, column) for column in (*columns, np.ones(400))]).T


def test_the_mean_and_the_paired_difference_match_scipy():
    mean = cluster_bootstrap_mean(keyed(FIRST), keyed(CLUSTERS), resamples=5000)
    difference = cluster_bootstrap_difference(keyed(FIRST), keyed(SECOND), keyed(CLUSTERS), resamples=5000)
    for found, scores in (mean, FIRST), (difference, FIRST - SECOND):
        expected = stats.bootstrap(
            tuple(by_cluster(scores).T),
            lambda sums, sizes, axis: sums.sum(axis) / sizes.sum(axis),
            paired=True,
            method="percentile",
            random_state=5,
        )
        assert found[:3] == pytest.approx((400, 30, scores.mean()))
        assert found.interval == pytest.approx(tuple(expected.confidence_interval), abs=0.01)


def test_three_clusters_give_the_percentiles_of_all_their_resamples():
    groups = [[0.1, 0.3], [0.9], [0.5, 0.5, 0.8]]
    means = sorted(np.concatenate(drawn).mean() for drawn in product(groups, repeat=3))
    scores = {(group, at): score for group, own in enumerate(groups) for at, score in enumerate(own)}
    found = cluster_bootstrap_mean(scores, {item: item[0] for item in scores})
    assert found.interval == pytest.approx((means[0], means[-1]))


def test_only_the_seed_changes_the_interval():
    scores, clusters = keyed(FIRST), keyed(CLUSTERS)
    renamed = {item: f"c{-cluster}" for item, cluster in clusters.items()}
    found = cluster_bootstrap_mean(scores, clusters, resamples=200)
    assert found == cluster_bootstrap_mean(dict(reversed(scores.items())), renamed, resamples=200)
    assert found != cluster_bootstrap_mean(scores, clusters, resamples=200, seed=1)


def test_too_little_data_gives_none():
    assert cluster_bootstrap_mean({}, {}) is cluster_bootstrap_difference({1: 1}, {2: 1}, {1: "a", 2: "a"}) is None
    assert cluster_bootstrap_difference({1: 0.75, 2: 1}, {1: 0.25}, {1: "a", 2: "b"}) == (1, 1, 0.5, None)


def test_the_analytic_intervals_keep_partial_scores():
    fit = OLS(FIRST - SECOND, np.ones(400)).fit(cov_type="cluster", cov_kwds={"groups": CLUSTERS}, use_t=True)
    found = paired_difference_of_pages(by_cluster((FIRST - SECOND).clip(0), (SECOND - FIRST).clip(0)))
    assert (found.difference, *found.interval) == pytest.approx((fit.params[0], *fit.conf_int()[0]))
    low, high = clustered_interval([(0.9, 1)] * 200)
    assert 0.84 < low < 0.9 < high < 0.94
    assert human_mean({"a": {1: 0.5, 2: 0.25}}).value == 0.375
