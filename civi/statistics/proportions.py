"""Shares and means, with their 95% intervals."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from numpy import ndarray
    from numpy.typing import ArrayLike

Z_95 = 1.959963984540054
_DRAWS_AT_ONCE = 250_000


class Interval(NamedTuple):
    low: float
    high: float


class MeanSd(NamedTuple):
    n: int
    mean: float
    sd: float | None
    interval: Interval | None


class Rate(NamedTuple):
    """A proportion: k successes in n trials."""

    k: int
    n: int

    @property
    def value(self) -> float | None:
        return share(self.k, self.n)

    @property
    def interval(self) -> Interval | None:
        return wilson(self.k, self.n)


def share(k: float, n: int) -> float | None:
    return k / n if n else None


def wilson(k: float, n: int) -> Interval | None:
    """Wilson's score interval for k of n independent trials."""
    return score_interval(k / n, n, Z_95) if n else None


def score_interval(proportion: float, n: float, critical: float) -> Interval:
    """Wilson's formula, for a sample size that may be an effective one."""
    weight = critical**2 / n
    centre = (proportion + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * proportion * (1 - proportion) + weight**2 / 4) / (1 + weight)
    return Interval(centre - margin if proportion > 0 else 0.0, centre + margin if proportion < 1 else 1.0)


def t_critical(degrees_of_freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, 0.975))


def t_interval(
    value: float, se: float, degrees_of_freedom: float, *, within: tuple[float, float] = (-math.inf, math.inf)
) -> Interval:
    margin = t_critical(degrees_of_freedom) * se
    return Interval(max(within[0], value - margin), min(within[1], value + margin))


def clustered_variance(clusters: "ArrayLike") -> float:
    """The cluster-robust variance of a mean, from a row of (sum, size) for each of two or more clusters."""
    import numpy as np

    totals, sizes = np.asarray(clusters).T
    squares = ((totals - totals.sum() / sizes.sum() * sizes) ** 2).sum()
    return float(len(sizes) / (len(sizes) - 1) * squares / sizes.sum() ** 2)


def without_empty(clusters: "ArrayLike", width: int) -> "ndarray":
    """The rows of sums whose last, the cluster's size, is not zero. Sums of partial scores keep their fractions."""
    import numpy as np

    table = np.asarray(clusters).reshape(-1, width) + 0  # Booleans become counts.
    return table[table[:, -1] > 0]


def clustered_interval(clusters: "ArrayLike") -> Interval | None:
    """For each page's (sum of scores, n): Wilson's interval at the effective sample size, with t on pages − 1.

    Scores run from 0 to 1. It is never narrower than Wilson's own, so it is conservative for partial scores.
    One page cannot show how pages differ, so it gives None.
    """
    pages = without_empty(clusters, 2)
    if len(pages) < 2:
        return None
    correct, n = pages.sum(axis=0).tolist()
    accuracy = correct / n
    if accuracy in (0, 1):
        # Nothing shows how alike a page's questions are, so assume that they stand or fall together.
        effective_n = n**2 / float((pages[:, 1] ** 2).sum())
    else:
        spread = accuracy * (1 - accuracy)
        effective_n = spread / max(clustered_variance(pages), spread / n)
    return score_interval(accuracy, effective_n, t_critical(len(pages) - 1))


def bootstrap_mean(values: Iterable[float], *, resamples: int = 1000, seed: int = 0) -> Interval | None:
    """The percentile bootstrap interval of the mean, whatever order the values come in. It needs two values."""
    import numpy as np

    sample = np.sort(np.fromiter(values, dtype=float))
    n = len(sample)
    if n < 2:
        return None
    # NumPy promises that this generator, unlike default_rng, draws the same numbers in every later version.
    generator = np.random.RandomState(seed)
    distinct, counts = np.unique(sample, return_counts=True)
    if len(distinct) * 10 < n:
        # Hit rates take few values, and drawing how often each comes up is the same resampling at far less cost.
        means = (generator.multinomial(n, counts / n, size=resamples) * distinct).sum(axis=1) / n
    else:
        batch = max(1, _DRAWS_AT_ONCE // n)
        sizes = [min(batch, resamples - start) for start in range(0, resamples, batch)]
        means = np.concatenate([sample[generator.randint(n, size=(size, n))].mean(axis=1) for size in sizes])
    low, high = np.percentile(means, [2.5, 97.5]).clip(sample[0], sample[-1])
    return Interval(float(low), float(high))


def mean_sd(values: Iterable[float]) -> MeanSd | None:
    """The mean, the sample SD and the mean's t interval. One value has a mean only."""
    sample = list(values)
    n = len(sample)
    if not n:
        return None
    mean = math.fsum(sample) / n
    if n == 1:
        return MeanSd(n, mean, None, None)
    sd = math.sqrt(math.fsum((value - mean) ** 2 for value in sample) / (n - 1))
    return MeanSd(n, mean, sd, t_interval(mean, sd / math.sqrt(n), n - 1))
