"""How many real faults a review missed, from how many planted ones it missed (Mills's error seeding)."""

from collections.abc import Sequence
from itertools import combinations
from statistics import fmean
from typing import Any, NamedTuple

from civi.statistics.proportions import Interval, Rate

_DRAWS = 10_000


class Escaped(NamedTuple):
    miss_rate: float
    """The chance that a fault gets past both reviewers."""
    value: float | None
    """None if every planted fault got past, which leaves the real ones' number open."""
    interval: Interval


def escaped_faults(misses: Sequence[Rate], *, caught: int, accepted: int) -> Escaped | None:
    """The real faults among `accepted` items, given that `caught` real ones were found. The interval is 95%.

    `misses` is one rate, of planted faults that both reviewers missed. Or it is each reviewer's own, where no two saw
    the same one. The estimate then takes their misses to be independent, and the upper limit does not.
    """
    import numpy as np

    if not misses or not all(rate.n for rate in misses):
        return None
    generator = np.random.RandomState(0)
    # These are the distributions behind the Clopper-Pearson limits of a share, and Garwood's of a count.
    lows = [generator.beta(k, n - k + 1, _DRAWS) if k else np.zeros(_DRAWS) for k, n in misses]
    highs = [generator.beta(k + 1, n - k, _DRAWS) if k < n else np.ones(_DRAWS) for k, n in misses]
    rates = [k / n for k, n in misses]
    if len(misses) > 1:
        rates = [one * other for one, other in combinations(rates, 2)]
        lows = [one * other for one, other in combinations(lows, 2)]
        highs = [np.minimum(one, other) for one, other in combinations(highs, 2)]

    def limit(drawn: list[Any], found: int, quantile: float) -> float:
        missed = np.mean(drawn, axis=0)
        expected = generator.gamma(found, size=_DRAWS) * missed / np.maximum(1 - missed, 1e-9)
        return float(min(np.quantile(generator.poisson(expected), quantile, method="nearest"), accepted))

    rate = fmean(rates)
    value = min(caught * rate / (1 - rate), accepted) if rate < 1 else None
    return Escaped(rate, value, Interval(limit(lows, caught, 0.025), limit(highs, caught + 1, 0.975)))
