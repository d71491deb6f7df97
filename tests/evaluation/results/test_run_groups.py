"""Runs of one model are told apart, paired with care, and never pooled by accident."""

from dataclasses import asdict

import pytest

from evaluation.agent.settings import Settings
from evaluation.results.catalogue import exhibit
from evaluation.results.report import build_report
from evaluation.results.scope import Scope
from tests.made_up_answers import make_baseline, make_run, make_subset

WARM = asdict(Settings(temperature=0.7))


def reported(release, field):
    return [run[field] for run in build_report(release.study, release)["runs"]]


def test_a_name_says_what_sets_a_run_apart(release):
    for fields in [{}, {"repeat": 2}, {"search": "local"}, {"settings": WARM}, {"subset": make_subset(release, [0])}]:
        make_run(release, "m", "+", **fields)
    twins = [make_run(release, "m", "+", imported=True) for _ in range(2)]
    make_run(release, "m", "=", condition="closed-book")

    assert reported(release, "name") == [
        "m (Exa, temperature 0)",
        "m (Exa, temperature 0, repeat 2)",
        "m (Local search, temperature 0)",
        "m (Exa, temperature 0.7)",
        "m (subset some, Exa, temperature 0)",
        "m (imported)",
        f"m (imported, run {twins[1].pk})",
        "m",
    ]


def test_a_model_run_many_times_counts_once_in_means(release):
    make_run(release, "often", "++++++++RR")
    make_run(release, "often", "++++++++RR", repeat=2)
    make_run(release, "often", "+++++++++R", search="local")
    make_run(release, "once", "++GGGGGGBB")
    scope = Scope(release)

    assert len(exhibit("leaderboard", scope).rows) == 3
    pooled, mean = exhibit("failure-modes", scope).totals
    assert (pooled[1].n, mean[-1].value) == (20, pytest.approx((1 + 0.25) / 2))
    assert exhibit("countries", scope).totals[0][2].value == pytest.approx((1 + 2 / 6) / 2)


def test_the_run_that_stands_for_a_model_is_not_chosen_by_its_score(release):
    make_run(release, "m", "++++++GGGR")
    make_run(release, "m", "+++++++++R", search="local")

    assert build_report(release.study, release)["retrieval_bound"] == {"pooled": 0.25, "mean": 0.25}


def test_a_model_s_diagnosed_run_stands_for_it_in_the_failure_modes(release):
    make_run(release, "m", "++++++++ww", imported=True)
    make_run(release, "m", "++++++GGGR")

    assert build_report(release.study, release)["retrieval_bound"] == {"pooled": 0.25, "mean": 0.25}
    assert exhibit("failure-modes", Scope(release)).totals[1][-1].value == 0.25


def test_matched_accuracy_comes_with_the_answers_that_it_rests_on(release):
    make_baseline(make_subset(release, [0, 1, 6, 7]), "++nn")
    make_run(release, "whole", "+w++++++++")
    make_run(release, "part", "+++", subset=make_subset(release, [0, 2, 3], name="other"))

    assert (reported(release, "matched_accuracy"), reported(release, "matched_scored")) == ([0.75, 1.0], [4, 1])


def test_delta_skip_takes_the_closed_book_run_that_was_asked_alike(release):
    make_run(release, "m", "==========", condition="closed-book", settings=WARM)
    make_run(release, "m", "==", condition="closed-book", subset=make_subset(release, [0, 1]))
    make_run(release, "other", "nnnnnnnnnn", condition="closed-book")
    make_run(release, "m", "=====nnnnn", condition="closed-book")
    make_run(release, "m", "===n++++++", settings=asdict(Settings(excerpt_characters=1200)))

    assert reported(release, "delta_skip")[-1] == pytest.approx(0.75 - 0.5)


def test_delta_skip_is_on_the_agentic_run_s_own_questions(release):
    subset = make_subset(release, [0, 1, 2, 3])
    make_run(release, "part", "=nnn======", condition="closed-book")
    make_run(release, "part", "=n++", subset=subset)
    make_run(release, "whole", "====", condition="closed-book", subset=subset)
    make_run(release, "whole", "=n++++++++")

    assert reported(release, "delta_skip") == [None, pytest.approx(0.5 - 0.25), None, None]


def test_a_run_that_has_barely_begun_is_marked_and_does_not_lead(release):
    make_run(release, "begun", "++")
    make_run(release, "done", "++++++wwww")
    make_run(release, "waiting", "")
    board = exhibit("leaderboard", Scope(release))

    assert [(row[0].text, row[0].note, row[1].text) for row in board.rows] == [
        ("done", "", "60.0%"),
        ("begun", "partial: 2 of 10 scored, 8 unscored", "100.0%"),
        ("waiting", "partial: 0 of 10 scored, 10 unscored", "–"),
    ]
    assert "18 answers unscored" in board.basis
    assert "no data" in [text.text for text in board.chart.texts]


def test_people_are_matched_on_the_filtered_questions(release):
    make_baseline(make_subset(release, [0, 1, 6, 7]), "++nn", "+n+n")
    make_run(release, "m", "+w++++++++")
    matched = exhibit("matched", Scope(release, {"country": "Canada"}))

    assert [entry.text for entry in matched.rows[0][1:]] == ["50.0%", "83.3%", "+25.0"]
    assert matched.totals[0][1].text == "75.0%"
    assert not exhibit("matched", Scope(release, {"level": "local"})).rows


def test_matched_figures_say_when_they_come_from_another_run(release):
    subset = make_subset(release, [7, 8])
    make_baseline(subset, "++", "+n")
    make_run(release, "m", "+++++")
    make_run(release, "m", "+w", subset=subset)
    matched = exhibit("matched", Scope(release))
    assert (matched.rows[0][1].value, matched.rows[0][1].note) == (0.5, "from m (subset some)")
    assert "5 answers unscored" in matched.basis
