import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.api import OLS
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multitest import multipletests

from civi.statistics.comparisons import (
    holm,
    human_mean,
    human_model_gap,
    kendall,
    paired_difference_of_pages,
    planned_precision,
    spearman,
)


def paired_difference(pairs):
    """From each question's (page, first right, second right)."""
    pages = {}
    for page, first, second in pairs:
        only_first, only_second, n = pages.get(page, (0, 0, 0))
        pages[page] = (only_first + bool(first and not second), only_second + bool(second and not first), n + 1)
    return paired_difference_of_pages(list(pages.values()))


def as_answers(grid):
    return {person: dict(enumerate(row)) for person, row in enumerate(grid.tolist())}


def simulated_baseline(random, people=5, questions=150):
    """People who are right 85% of the time on average, a model that is right 68%, and questions of varied ease."""
    ease = random.beta(1.7, 0.2, size=questions)
    skill = random.uniform(0.9, 1, size=(people, 1))
    model = random.random_sample(questions) < ease * 0.76
    return as_answers(random.random_sample((people, questions)) < ease * skill), dict(enumerate(model.tolist()))


def test_no_data_gives_none():
    assert paired_difference([]) is human_mean({}) is human_mean({"p": {}}) is None
    assert human_model_gap({"p": {1: True}}, {2: True}) is None
    assert planned_precision(150, 1) is planned_precision(0, 5) is None


def test_paired_difference_matches_a_clustered_regression():
    random = np.random.RandomState(0)
    pages = random.randint(40, size=300)
    first, second = (random.random_sample(300) < random.beta(shape, 1, size=40)[pages] for shape in (2, 1))
    fit = OLS(first * 1.0 - second, np.ones(300)).fit(cov_type="cluster", cov_kwds={"groups": pages}, use_t=True)
    result = paired_difference(zip(pages, first, second, strict=True))
    assert (result.difference, result.p_value) == pytest.approx((fit.params[0], fit.pvalues[0]))
    assert result.interval == pytest.approx(tuple(fit.conf_int()[0]))
    assert (result.n, result.only_first, result.only_second) == (300, sum(first & ~second), sum(second & ~first))


def test_identical_runs_do_not_differ_yet_are_not_proved_equal():
    result = paired_difference([(page, True, True) for page in range(20)])
    assert (result.difference, result.p_value) == (0, 1)
    assert result.interval.low < 0 < result.interval.high


def test_three_flips_the_same_way_prove_nothing():
    assert paired_difference([(page, True, False) for page in range(3)]).p_value > 0.05


def test_one_page_gives_a_difference_but_no_test():
    assert paired_difference([("a", True, False), ("a", True, True)]) == (2, 0.5, None, None, 1, 0)


def test_holm_matches_statsmodels_and_skips_missing_tests():
    p_values = [0.04, 0.001, 0.03, 0.6, 0.03, 0.7]
    missing, *adjusted = holm([None, *p_values])
    assert missing is None
    assert adjusted == pytest.approx(multipletests(p_values, method="holm")[1])


def test_the_papers_correlation_p_values():
    # The paper gives no ranks; these are orders of ten models that have its ρ = 0.27 and τ = 0.24.
    rho = spearman(range(10), [3, 4, 2, 9, 1, 7, 0, 6, 8, 5])
    tau = kendall(range(10), [9, 8, 0, 1, 2, 3, 4, 5, 6, 7])
    assert (round(rho.value, 2), round(rho.p_value, 2)) == (0.27, 0.45)
    assert (round(tau.value, 2), round(tau.p_value, 2)) == (0.24, 0.38)


@pytest.mark.parametrize("n", [9, 33, 50])
@pytest.mark.parametrize("decimals", [0, 9])
def test_correlations_match_scipy_with_and_without_ties(n, decimals):
    xs, noise = np.random.RandomState(n).normal(size=(2, n))
    xs, ys = xs.round(decimals), (noise - xs / 2).round(decimals)
    assert spearman(xs, ys)[1:] == pytest.approx(tuple(stats.spearmanr(xs, ys)))
    assert kendall(xs, ys)[1:] == pytest.approx(tuple(stats.kendalltau(xs, ys)))


def test_spearman_is_exact_for_few_models():
    assert spearman([1, 2, 3], [10, 20, 30]) == pytest.approx((3, 1, 2 / 6))
    xs, ys = [1, 2, 2, 4, 5], [2, 1, 4, 3, 5]
    exact = stats.permutation_test([ys], lambda order: stats.spearmanr(xs, order)[0], permutation_type="pairings")
    assert spearman(xs, ys).p_value == pytest.approx(exact.pvalue)


@pytest.mark.parametrize("correlate", [spearman, kendall])
@pytest.mark.parametrize("xs", [[], [1, 2], [5, 5, 5], [1, float("nan"), 2]])
def test_correlation_needs_three_scores_that_vary(correlate, xs):
    assert correlate(xs, range(len(xs))) is None


def test_the_gap_matches_a_two_way_random_effects_anova():
    answers, model = simulated_baseline(np.random.RandomState(3), questions=60)
    answers[0] = {question: right and question % 3 > 0 for question, right in answers[0].items()}
    gaps = pd.DataFrame(
        {"person": person, "question": question, "gap": right - model[question]}
        for person, own in answers.items()
        for question, right in own.items()
    )
    table = anova_lm(ols("gap ~ C(person) + C(question)", gaps).fit())
    people, questions, residual = table.mean_sq
    combined = people + questions - residual
    freedom = combined**2 / sum(table.mean_sq**2 / table.df)
    expected = stats.t.interval(0.95, freedom, gaps.gap.mean(), np.sqrt(combined / len(gaps)))
    assert human_model_gap(answers, model).interval == pytest.approx(expected)


def test_baseline_intervals_cover_the_truth_and_are_as_wide_as_planned():
    random = np.random.RandomState(0)
    means, gaps = [], []
    for _ in range(400):
        answers, model = simulated_baseline(random)
        means.append(human_mean(answers).interval)
        gaps.append(human_model_gap(answers, model).interval)
    assert 0.93 <= np.mean([low <= 0.85 <= high for low, high in means]) <= 0.985
    assert 0.93 <= np.mean([low <= 0.17 <= high for low, high in gaps]) <= 0.985
    planned = planned_precision(150, 5, accuracy=0.85, participant_sd=0.026, question_correlation=0.23)
    assert planned == pytest.approx(np.mean([(high - low) / 2 for low, high in means]), rel=0.1)


def test_the_human_mean_weighs_participants_equally_when_answers_are_missing():
    estimate = human_mean({"a": {1: True, 2: True, 3: True, 4: False}, "b": {1: True, 2: False}})
    assert estimate[:3] == (2, 4, 0.625)
    assert 0 < estimate.interval.low < 0.625 < estimate.interval.high < 1


def test_a_perfect_baseline_is_still_uncertain():
    answers = as_answers(np.ones((5, 150), dtype=bool))
    assert human_mean(answers).interval == pytest.approx((0.975, 1), abs=1e-3)
    assert human_model_gap(answers, answers[0]) == (5, 150, 0, None, None)


def test_one_participant_has_no_interval():
    assert human_mean({"a": {1: True, 2: False}}) == (1, 2, 0.5, None, None)


def test_more_questions_or_people_are_more_precise():
    assert planned_precision(150, 5) > max(planned_precision(300, 5), planned_precision(150, 10))
