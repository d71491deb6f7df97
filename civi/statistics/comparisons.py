"""Comparing runs with each other, with people, and with outside rankings."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from civi.statistics.proportions import (
    Interval,
    clustered_variance,
    score_interval,
    t_critical,
    t_interval,
    without_empty,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Person = TypeVar("Person", bound=Hashable)
Question = TypeVar("Question", bound=Hashable)

_EXACT_SPEARMAN_UP_TO = 8
_ROUNDING = 1e-12


class PairedDifference(NamedTuple):
    n: int
    difference: float
    interval: Interval | None
    p_value: float | None
    only_first: float
    only_second: float


class Correlation(NamedTuple):
    n: int
    value: float
    p_value: float


class HumanEstimate(NamedTuple):
    participants: int
    questions: int
    value: float
    interval: Interval | None
    p_value: float | None = None


class _Spread(NamedTuple):
    variance: float
    degrees_of_freedom: float


def paired_difference_of_pages(pages: "ArrayLike") -> PairedDifference | None:
    """First run's accuracy minus the second's, from each page's (only first right, only second right, questions).

    A t test on pages − 1 with a cluster-robust variance. That variance can be zero by luck when few answers differ,
    so it is never taken below Agresti and Min's for independent pairs. With partial scores, the first two are the sums
    of each run's leads over the other.
    """
    import numpy as np

    counted = without_empty(pages, 3)
    if not len(counted):
        return None
    only_first, only_second, n = counted.sum(axis=0).tolist()
    difference = (only_first - only_second) / n
    if len(counted) == 1:
        return PairedDifference(int(n), difference, None, None, only_first, only_second)
    independent = (only_first + only_second + 1 - (only_first - only_second) ** 2 / (n + 2)) / (n + 2) ** 2
    clustered = clustered_variance(np.column_stack([counted[:, 0] - counted[:, 1], counted[:, 2]]))
    interval, p_value = _test_difference(difference, _Spread(max(clustered, independent), len(counted) - 1))
    return PairedDifference(int(n), difference, interval, p_value, only_first, only_second)


def _test_difference(difference: float, spread: _Spread) -> tuple[Interval, float]:
    from scipy.special import stdtr

    se = math.sqrt(spread.variance)
    p_value = 2 * float(stdtr(spread.degrees_of_freedom, -abs(difference) / se))
    return t_interval(difference, se, spread.degrees_of_freedom, within=(-1.0, 1.0)), p_value


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's adjusted p-values, in the order given. A None stays None and does not count as a comparison."""
    ranked = sorted((p_value, index) for index, p_value in enumerate(p_values) if p_value is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p_value, index) in enumerate(ranked):
        adjusted[index] = highest = min(1.0, max(highest, (len(ranked) - rank) * p_value))
    return adjusted


def spearman(xs: Sequence[float], ys: Sequence[float]) -> Correlation | None:
    """Spearman's ρ. The two-sided p-value is exact for up to eight pairs, where the usual t approximation is poor."""
    if not _can_correlate(xs, ys):
        return None
    from scipy import stats

    rho, p_value = stats.spearmanr(xs, ys)
    if len(xs) <= _EXACT_SPEARMAN_UP_TO:
        x_ranks, y_ranks = stats.rankdata([xs, ys], axis=1) - (len(xs) + 1) / 2
        p_value = stats.permutation_test(
            [y_ranks],
            lambda ranks, axis: abs(ranks @ x_ranks),
            permutation_type="pairings",
            n_resamples=math.inf,
            alternative="greater",
        ).pvalue
    return Correlation(len(xs), float(rho), float(p_value))


def kendall(xs: Sequence[float], ys: Sequence[float]) -> Correlation | None:
    """Kendall's τ-b. The two-sided p-value is exact for up to 33 pairs without ties, and otherwise normal."""
    if not _can_correlate(xs, ys):
        return None
    from scipy import stats

    return Correlation(len(xs), *map(float, stats.kendalltau(xs, ys)))


def _can_correlate(xs: Sequence[float], ys: Sequence[float]) -> bool:
    finite = all(math.isfinite(x) and math.isfinite(y) for x, y in zip(xs, ys, strict=True))
    return finite and len(xs) > 2 and len(set(xs)) > 1 and len(set(ys)) > 1


def human_mean(answers: Mapping[Person, Mapping[Question, float]]) -> HumanEstimate | None:
    """The mean of participants' accuracies, from {participant: {question: score from 0 to 1}}.

    The interval is for other people on other questions, so it needs two of each. It is Wilson's, at the effective
    sample size of a crossed random-effects model.
    """
    scores = [{question: float(right) for question, right in own.items()} for own in answers.values() if own]
    if not scores:
        return None
    estimate, spread = _crossed_mean(scores)
    if spread is None:
        return estimate
    mean, answer_count = estimate.value, sum(map(len, scores))
    if mean in (0, 1):
        # Nothing varied, so count each question once.
        effective_n = float(estimate.questions)
    else:
        effective_n = mean * (1 - mean) / max(spread.variance, mean * (1 - mean) / answer_count)
    return estimate._replace(interval=score_interval(mean, effective_n, t_critical(spread.degrees_of_freedom)))


def human_model_gap(
    answers: Mapping[Person, Mapping[Question, float]], model: Mapping[Question, float]
) -> HumanEstimate | None:
    """People minus the model on the questions that both answered, with a crossed random-effects t interval."""
    gaps = [
        {question: float(right) - model[question] for question, right in own.items() if question in model}
        for own in answers.values()
    ]
    if not any(gaps):
        return None
    estimate, spread = _crossed_mean([own for own in gaps if own])
    if spread is None or not spread.variance:
        return estimate
    interval, p_value = _test_difference(estimate.value, spread)
    return estimate._replace(interval=interval, p_value=p_value)


def planned_precision(
    questions: int,
    people: int,
    *,
    accuracy: float = 0.9,
    participant_sd: float = 0.03,
    question_correlation: float = 0.25,
) -> float | None:
    """Half the width to expect of `human_mean`'s interval. The defaults are planning assumptions, not measurements.

    `participant_sd` is the spread of people's true accuracy, and `question_correlation` the correlation between two
    people's scores on one question.
    """
    if questions < 2 or people < 2 or not 0 < accuracy < 1:
        return None
    total = accuracy * (1 - accuracy)
    residual = max(total * (1 - question_correlation) - participant_sd**2, 0) / (questions * people)
    spread = _combine(
        _Spread(participant_sd**2 / people + residual, people - 1),
        _Spread(total * question_correlation / questions + residual, questions - 1),
        _Spread(residual, (people - 1) * (questions - 1)),
    )
    low, high = score_interval(accuracy, total / spread.variance, t_critical(spread.degrees_of_freedom))
    return (high - low) / 2


def _crossed_mean(scores: list[dict[Question, float]]) -> tuple[HumanEstimate, _Spread | None]:
    """With every question answered by everyone, the three parts are a two-way ANOVA's mean squares ÷ answers."""
    people = len(scores)
    means = [math.fsum(own.values()) / len(own) for own in scores]
    mean = math.fsum(means) / people
    # Each answer's weight in the mean, and its distance from its participant's own mean.
    answers = [
        (question, 1 / (people * len(own)), score - own_mean)
        for own, own_mean in zip(scores, means, strict=True)
        for question, score in own.items()
    ]
    answered = Counter(question for question, _, _ in answers)
    questions = len(answered)
    estimate = HumanEstimate(people, questions, mean, None)
    if people < 2 or questions < 2:
        return estimate, None

    pulls: dict[Question, float] = defaultdict(float)
    effects: dict[Question, float] = defaultdict(float)
    for question, weight, distance in answers:
        pulls[question] += weight * distance
        effects[question] += distance / answered[question]
    residual_freedom = max(len(answers) - people - questions + 1, 1)
    residuals = math.fsum((weight * (distance - effects[question])) ** 2 for question, weight, distance in answers)
    return estimate, _combine(
        _Spread(math.fsum((own_mean - mean) ** 2 for own_mean in means) / (people * (people - 1)), people - 1),
        _Spread(math.fsum(pull**2 for pull in pulls.values()) * questions / (questions - 1), questions - 1),
        _Spread(residuals * len(answers) / residual_freedom, residual_freedom),
    )


def _combine(people: _Spread, questions: _Spread, residual: _Spread) -> _Spread:
    """People + questions − residual, with neither component below zero, and Satterthwaite's degrees of freedom."""
    variance = max(people.variance, residual.variance) + max(questions.variance, residual.variance) - residual.variance
    if variance < _ROUNDING:
        return _Spread(0.0, questions.degrees_of_freedom)
    parts = (people, questions, residual)
    freedom = variance**2 / sum(part.variance**2 / part.degrees_of_freedom for part in parts)
    return _Spread(variance, max(freedom, min(people.degrees_of_freedom, questions.degrees_of_freedom)))
