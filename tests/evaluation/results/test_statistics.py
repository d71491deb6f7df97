"""What the exhibits print, against scipy and statsmodels on the raw answers."""

import random
from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from civi.exhibits.phrases import margin
from evaluation.results.catalogue import exhibit
from evaluation.results.scope import Scope
from tests.made_up_answers import add_answers, make_questions, make_run

SIZE, PER_PAGE = 288, 8
PAGES = np.arange(SIZE) // PER_PAGE
SKILLS = {"a": 0.85, "b": 0.78, "c": 0.55, "d": 0.45, "e": 0.15}


@pytest.fixture
def release(study):
    return make_questions(study, SIZE, per_page=PER_PAGE)


@pytest.fixture
def scores(release):
    """Each model finds some pages easier than others, so clustering matters."""
    chance, scores = random.Random(1), {}
    for model, skill in SKILLS.items():
        ease = [skill + chance.uniform(-0.45, 0.45) for _ in set(PAGES)]
        scores[model] = np.array([chance.random() < ease[page] for page in PAGES], dtype=float)
        make_run(release, model, ["+" if right else "w" for right in scores[model]])
    return scores


def clustered_mean(values, pages=PAGES):
    return sm.OLS(values, np.ones(len(values))).fit(cov_type="cluster", cov_kwds={"groups": pages}, use_t=True)


def test_the_leaderboard_has_both_intervals_and_holm_s_ties(release, scores):
    rows = exhibit("leaderboard", Scope(release)).rows
    order = [row[0].text for row in rows]
    assert order == sorted(scores, key=lambda model: -scores[model].mean())
    for model, (_, accuracy, clustered, *_) in zip(order, rows, strict=True):
        own = scores[model]
        assert accuracy.interval == pytest.approx(proportion_confint(own.sum(), SIZE, method="wilson"))
        effective = own.mean() * (1 - own.mean()) / clustered_mean(own).bse[0] ** 2
        alpha = 2 * stats.norm.sf(stats.t.ppf(0.975, len(set(PAGES)) - 1))
        assert clustered.interval == pytest.approx(
            proportion_confint(own.mean() * effective, effective, alpha, "wilson")
        )

    pairs = list(combinations(order, 2))
    raw = [clustered_mean(scores[first] - scores[second]).pvalues[0] for first, second in pairs]
    alike = [pair for pair, differs in zip(pairs, multipletests(raw, method="holm")[0], strict=True) if not differs]
    assert 0 < len(alike) < len(pairs)
    for model, row in zip(order, rows, strict=True):
        spans = [span.split("–") for span in row[4].text.split(", ") if span != "none"]
        shown = {order[rank - 1] for span in spans for rank in range(int(span[0]), int(span[-1]) + 1)}
        assert shown == {other for pair in alike if model in pair for other in pair} - {model}


def test_a_partial_run_is_compared_on_common_questions_only(release, scores):
    first = release.runs.get(model="a")
    partial = make_run(release, "partial", ["+" if right else "w" for right in scores["c"][:160]])
    scope = Scope(release, {"first": str(first.pk), "second": str(partial.pk)}, in_full=True)
    gaps = (scores["a"] - scores["c"])[:160]
    fit = clustered_mean(gaps, PAGES[:160])

    _, common, own, _, difference, p, won, lost = exhibit("comparison", scope).rows[0]
    assert (common.value, own.value) == (160, pytest.approx(scores["a"][:160].mean()))
    assert (difference.value, *difference.interval) == pytest.approx((gaps.mean(), *fit.conf_int()[0]))
    assert p.value == pytest.approx(fit.pvalues[0])
    assert (won.value, lost.value) == ((gaps > 0).sum(), (gaps < 0).sum())
    assert {row[0].text for row in exhibit("flipped", scope).rows} == {f"v1-{at:05}" for at in gaps.nonzero()[0]}


def test_levels_have_means_spreads_and_drops(release, scores):
    federal, local = PAGES % 3 == 0, PAGES % 3 == 2
    levels = exhibit("levels", Scope(release))
    means, spreads, sizes = levels.totals
    fit = clustered_mean(np.mean(list(scores.values()), axis=0)[federal], PAGES[federal])
    assert (means[1].value, *means[1].interval) == pytest.approx((fit.params[0], *fit.conf_int()[0]))
    assert spreads[3].value == pytest.approx(np.ptp([own[local].mean() for own in scores.values()]))
    assert [entry.value for entry in sizes[1:4]] == [96, 96, 96]
    for name, *_, drop in levels.rows:
        assert drop.value == pytest.approx(scores[name.text][local].mean() - scores[name.text][federal].mean())

    cells = {row[0].text: row[1:] for row in exhibit("cells", Scope(release)).rows}
    toronto_economy = np.mean([own[PAGES == 11] for own in scores.values()])
    assert cells["Canada · Local"][1].value == pytest.approx(toronto_economy)


def test_pasted_scores_are_correlated(release, scores):
    outside = {"a": 1410, "b": 1455, "c": 1300, "d": 1210, "e": 1250}
    pasted = "Model\tScore\n" + "".join(f"{model.upper()}\t{score:,}\r\n" for model, score in outside.items())
    accuracies = [scores[model].mean() for model in outside]
    rho, tau = (test(list(outside.values()), accuracies) for test in (stats.spearmanr, stats.kendalltau))

    finding = exhibit("correlation", Scope(release, {"scores": pasted, "metric": "accuracy"})).finding
    assert f"ρ = {rho.statistic:.2f}" in finding
    assert f"τ = {tau.statistic:.2f} (p = {tau.pvalue:.3f})" in finding
    assert "so far: 0" in exhibit("correlation", Scope(release, {"scores": pasted})).finding  # Nobody cites.


def test_mean_ahr_has_a_bootstrap_interval(release):
    def cited(place):
        official = ["https://www.canada.ca/a", "https://usa.gov/a", "https://my.gov.au/a"]
        return [] if place % 5 == 0 else official + [f"https://blog.example/{n}" for n in range(place % 4)]

    make_run(release, "a", "+" * SIZE, answers={"cited": cited})
    rates = [1 / len(cited(place)) for place in range(SIZE) if cited(place)]
    oracle = stats.bootstrap([rates], np.mean, method="percentile", rng=0).confidence_interval

    _, found, citing = exhibit("mean-ahr", Scope(release)).rows[0]
    assert (found.value, found.n, citing.value) == (pytest.approx(np.mean(rates)), len(rates), len(rates) / SIZE)
    assert found.interval == pytest.approx(oracle, abs=0.002)


def test_cost_is_a_mean_of_what_is_known_and_never_zero_for_unknown(release):
    dear = make_run(release, "dear", "+++", answers={"cost": 0.03})
    add_answers(dear, "...w")
    make_run(release, "cheap", "++ww", answers={"cost": 0.001})
    make_run(release, "beaten", "+www", answers={"cost": 0.002})
    make_run(release, "imported", "wwww", imported=True)
    scope = Scope(release)

    rows = [(row[2].text, row[2].n, row[3].text) for row in exhibit("cost", scope).rows]
    assert rows == [("$30.00", 3, "No"), ("$1.00", 4, "No"), ("$2.00", 4, "Yes"), ("–", None, "–")]
    assert not exhibit("time", scope).rows


def test_a_tie_is_neither_ahead_nor_behind():
    leads = [0.25, -0.25, 0.0, 0.1 + 0.2 - 0.3]
    assert list(map(margin, leads)) == ["25.0 points ahead of", "25.0 points behind", "level with", "level with"]


def test_every_row_of_a_long_leaderboard_is_ranked(release):
    for number in range(33):
        make_run(release, f"m{number:02}", "+" * 64 if number < 31 else "w" * 64)
    *_, good, bad, last = exhibit("leaderboard", Scope(release)).rows
    assert [(row[3].value, row[4].text) for row in (good, bad, last)] == [(1, "1"), (32, "32"), (32, "32")]
