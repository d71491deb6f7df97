"""How far raters agree beyond chance. Standard errors are by linearisation, as in Gwet's irrCAC."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from civi.statistics.proportions import Interval, t_interval, wilson

NO_OVERLAP = "No question has been judged by two people."
ONE_LABEL = "Everyone gave the same label every time, so agreement cannot be told from chance."


class Coefficient(NamedTuple):
    value: float | None
    se: float | None = None
    # None also where the standard error is zero: an interval of no width would claim certainty.
    interval: Interval | None = None
    undefined_because: str | None = None


class Agreement(NamedTuple):
    n: int
    raw: Coefficient
    kappa: Coefficient
    ac1: Coefficient
    alpha: Coefficient


def agreement(table: Sequence[Sequence[int]]) -> Agreement:
    """`table[i][j]` counts the items that the first rater gave label i and the second label j."""
    if any(len(row) != len(table) for row in table):
        raise ValueError("An agreement table must be square.")
    n = sum(map(sum, table))
    if not n:
        undefined = Coefficient(None, undefined_because=NO_OVERLAP)
        return Agreement(0, undefined, undefined, undefined, undefined)
    labels = range(len(table))
    agreed = sum(table[i][i] for i in labels)
    raw = Coefficient(agreed / n, math.sqrt(agreed * (n - agreed) / n**3), wilson(agreed, n))
    if any(table[i][i] == n for i in labels):
        undefined = Coefficient(None, undefined_because=ONE_LABEL)
        return Agreement(n, raw, undefined, undefined, undefined)

    first = [sum(table[i]) / n for i in labels]
    second = [sum(row[j] for row in table) / n for j in labels]
    pooled = [(first[i] + second[i]) / 2 for i in labels]
    cohen = [[(second[i] + first[j]) / 2 for j in labels] for i in labels]
    scott = [[(pooled[i] + pooled[j]) / 2 for j in labels] for i in labels]
    gwet = [[(1 - chance) / (len(table) - 1) for chance in row] for row in scott]

    pi, pi_se = _beyond_chance(table, scott)
    # For two raters, α is Scott's π with a correction for small samples.
    alpha = 1 - (1 - pi) * (2 * n - 1) / (2 * n)
    return Agreement(
        n,
        raw,
        kappa=_coefficient(*_beyond_chance(table, cohen), n),
        ac1=_coefficient(*_beyond_chance(table, gwet), n),
        alpha=_coefficient(alpha, pi_se, n),
    )


def _beyond_chance(table: Sequence[Sequence[int]], chance_by_cell: list[list[float]]) -> tuple[float, float]:
    """A coefficient and its standard error. Its chance agreement is the mean of `chance_by_cell` over the items."""
    n = sum(map(sum, table))
    cells = [
        (count / n, i == j, chance_by_cell[i][j]) for i, row in enumerate(table) for j, count in enumerate(row) if count
    ]
    observed = sum(table[i][i] for i in range(len(table))) / n
    chance = math.fsum(weight * cell_chance for weight, _, cell_chance in cells)
    value = (observed - chance) / (1 - chance)
    variance = math.fsum(
        weight * (agrees - observed - 2 * (1 - value) * (cell_chance - chance)) ** 2
        for weight, agrees, cell_chance in cells
    )
    return value, math.sqrt(variance / n) / (1 - chance)


def _coefficient(value: float, se: float, n: int) -> Coefficient:
    # Rounding error would otherwise show as "-0.00", or as an interval of no width.
    value, se = round(value, 12) + 0.0, round(se, 10)
    return Coefficient(value, se, t_interval(value, se, n - 1, within=(-1.0, 1.0)) if se and n > 1 else None)


def krippendorff_alpha(units: Iterable[Iterable[Hashable | None]]) -> Coefficient:
    """Nominal α for any number of raters, from the labels that each question was given. None is a missing answer."""
    tallies = [Counter(label for label in unit if label is not None) for unit in units]
    tallies = [tally for tally in tallies if tally.total() > 1]
    if not tallies:
        return Coefficient(None, undefined_because=NO_OVERLAP)
    totals: Counter[Hashable] = Counter()
    for tally in tallies:
        totals.update(tally)
    if len(totals) == 1:
        return Coefficient(None, undefined_because=ONE_LABEL)

    n, ratings = len(tallies), totals.total()
    sizes = [tally.total() for tally in tallies]
    agreeing = [sum(count * (count - 1) for count in tally.values()) / (tally.total() - 1) for tally in tallies]
    by_chance = [sum(count * totals[label] for label, count in tally.items()) / ratings for tally in tallies]
    observed, chance = math.fsum(agreeing) / ratings, math.fsum(by_chance) / ratings
    pi = (observed - chance) / (1 - chance)
    alpha = 1 - (1 - pi) * (ratings - 1) / ratings
    if n == 1:
        return Coefficient(round(alpha, 12) + 0.0)
    squares = math.fsum(
        (agreed - observed * size - 2 * (1 - pi) * (expected - chance * size)) ** 2
        for agreed, expected, size in zip(agreeing, by_chance, sizes, strict=True)
    )
    return _coefficient(alpha, math.sqrt(squares * n / (n - 1)) / (ratings * (1 - chance)), n)
