"""A seeded cluster bootstrap, for scores that are not independent within a page, a family or a contract."""

import math
from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from civi.grouping import grouped
from civi.statistics.proportions import Interval

if TYPE_CHECKING:
    from numpy import ndarray

_Item = TypeVar("_Item", bound=Hashable)


class BootstrapEstimate(NamedTuple):
    n: int
    clusters: int
    value: float
    interval: Interval | None
    """The 95% percentile interval. It needs two clusters, and is too narrow with only a few."""


def cluster_bootstrap_mean(
    scores: Mapping[_Item, float], cluster_of: Mapping[_Item, Hashable], *, resamples: int = 2000, seed: int = 0
) -> BootstrapEstimate | None:
    """The mean of the items' scores, with whole clusters resampled. Neither order nor names affect the result."""
    import numpy as np

    if not scores:
        return None
    clusters = grouped(scores, cluster_of.__getitem__).values()
    sums = np.array(sorted((math.fsum(scores[item] for item in own), len(own)) for own in clusters))
    estimate = BootstrapEstimate(len(scores), len(sums), math.fsum(scores.values()) / len(scores), None)
    if len(sums) < 2:
        return estimate
    drawn = _times_drawn(len(sums), resamples, seed) @ sums
    return estimate._replace(interval=Interval(*np.percentile(drawn[:, 0] / drawn[:, 1], [2.5, 97.5]).tolist()))


@lru_cache(maxsize=128)
def _times_drawn(clusters: int, resamples: int, seed: int) -> "ndarray":
    """A row for each resample. It is kept, because a table of results resamples the same clusters in every column."""
    import numpy as np

    # NumPy promises that this generator, unlike default_rng, draws the same numbers in every later version.
    drawn = np.random.RandomState(seed).randint(clusters, size=(resamples, clusters))
    drawn += clusters * np.arange(resamples)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.uint8)


def cluster_bootstrap_difference(
    first: Mapping[_Item, float],
    second: Mapping[_Item, float],
    cluster_of: Mapping[_Item, Hashable],
    *,
    resamples: int = 2000,
    seed: int = 0,
) -> BootstrapEstimate | None:
    """The paired difference, first minus second, on the items that both have scored."""
    differences = {item: float(score) - second[item] for item, score in first.items() if item in second}
    return cluster_bootstrap_mean(differences, cluster_of, resamples=resamples, seed=seed)
