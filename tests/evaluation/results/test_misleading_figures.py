"""What is left out of findings, and what is warned of."""

import csv
import io
import re

import pytest

from civi.exhibits.latex import as_latex
from civi.exhibits.tables import as_csv, as_text
from evaluation.results.catalogue import EXHIBITS, exhibit
from evaluation.results.report import build_report
from evaluation.results.scope import Scope
from tests.made_up_answers import make_baseline, make_questions, make_run, make_subset

BUILT_IN = "builtin/guesser"


def rows_of(made):
    return list(csv.DictReader(io.StringIO(as_csv(made).decode("utf-8-sig"))))


def evaluate(release, model, agentic, closed_book):
    make_run(release, model, agentic, answers={"cost": len(agentic), "cited": lambda _: [f"https://{len(model)}.gov/"]})
    make_run(release, model, closed_book, condition="closed-book")


def test_built_in_agents_and_barely_started_runs_change_no_finding_or_total(release):
    evaluate(release, "one", "==n++RRGBC", "===nnnnnnn")
    evaluate(release, "other", "=n+++++RGG", "=====nnnnn")
    make_baseline(make_subset(release, [0, 1, 6, 7]), "++nn", "+n+n")

    def summary():
        made = [exhibit(slug, Scope(release)) for slug in EXHIBITS if slug not in ("runs", "unclassified")]
        totals = {one.slug: (one.finding, [[entry.value for entry in row] for row in one.totals]) for one in made}
        return totals, build_report(release.study, release)["retrieval_bound"]

    before = summary()
    evaluate(release, BUILT_IN, "=++++++++C", "nnnnnnnnnn")
    evaluate(release, "begun", "=B", "=nnnnnnnnn")
    assert summary() == before

    board = exhibit("leaderboard", Scope(release))
    assert [(row[0].text, row[3].value) for row in board.rows] == [
        ("other", 1),
        ("one", 2),
        (BUILT_IN, None),
        ("begun", None),
    ]
    assert f"{BUILT_IN} (built in); begun (barely started: a run needs half" in board.warnings[-1]
    runs = build_report(release.study, release)["runs"]
    assert [run["left_out"] for run in runs[::2]] == [None, None, "built_in", "barely_started"]
    assert runs[-2]["delta_skip"] is None


def test_built_in_agents_alone_give_findings_that_say_so(release):
    make_run(release, BUILT_IN, "++++++RRRC")
    make_run(release, "begun", "R")
    made = exhibit("failure-modes", Scope(release))
    assert "75.0% are retrieval-bound" in made.finding
    assert any("about built-in agents" in warning for warning in made.warnings)


def test_a_barely_started_closed_book_run_gives_no_delta_skip_and_no_mean(release):
    evaluate(release, "m", "===n++++++", "n")
    assert build_report(release.study, release)["runs"][0]["delta_skip"] is None
    assert [entry.value for entry in exhibit("conditions", Scope(release)).totals[0][1:]] == [0.9, *[None] * 4]


def test_a_trial_on_a_tiny_subset_or_a_diagnosis_just_begun_is_not_a_model(study):
    release = make_questions(study, 40)
    make_run(release, "whole", "+" * 36 + "RGGG")
    make_run(release, "trial", "RR", subset=make_subset(release, [0, 1]))
    make_run(release, "waiting", "+" * 30 + "R" + "w" * 9)
    assert build_report(study, release)["retrieval_bound"] == {"pooled": 0.4, "mean": 0.25}
    assert "failures diagnosed: waiting." in " ".join(exhibit("failure-modes", Scope(release)).warnings)


def test_tied_runs_share_a_rank(release):
    for model, right in {"a": 8, "b": 8, "c": 7, "d": 7, "e": 2}.items():
        make_run(release, model, ("+" * right).ljust(10, "w"))
    board = exhibit("leaderboard", Scope(release))
    assert [row[3].value for row in board.rows] == [1, 1, 3, 3, 5]
    assert board.finding.endswith("level with b.")
    assert exhibit("comparison", Scope(release)).finding.endswith("level with b [agentic].")


def test_no_csv_holds_rounded_text_and_a_comparison_names_its_runs(release):
    evaluate(release, "one", "==n++RRGBC", "===nnnnnnn")
    evaluate(release, "other", "=n+++++RGG", "=====nnnnn")
    make_baseline(make_subset(release, [0, 1, 6]), "++n", "+++")
    tables = {slug: rows_of(made) for slug in EXHIBITS if (made := exhibit(slug, Scope(release))).rows}
    cells = [cell for rows in tables.values() for row in rows for cell in row.values()]
    assert not [cell for cell in cells if re.search(r"\d\.\d+(%| points)", cell)]
    assert float(tables["failure-modes"][0]["Retrieval, share"]) == pytest.approx(1 / 3)
    assert float(tables["leaderboard"][-1]["Model, SD"]) == pytest.approx(2**0.5 / 6)
    for slug in ("comparison", "flipped"):
        assert (tables[slug][0]["First run"], tables[slug][0]["Second run"]) == ("other [agentic]", "one [agentic]")


def test_an_interval_over_few_pages_has_a_warning(study):
    release = make_questions(study, 36, per_page=2)
    make_run(release, "m", "+w+" * 12)
    assert not exhibit("leaderboard", Scope(release)).warnings
    narrowed = exhibit("leaderboard", Scope(release, {"country": "Canada", "level": "local"}))
    assert "only 2 source pages" in narrowed.warnings[0]
    assert exhibit("countries", Scope(release)).rows[0][1].warning == "only 6 pages"


@pytest.mark.parametrize(("unread", "warned"), [(2, False), (3, True)])
def test_over_two_percent_unread_is_warned_of_in_every_format(study, unread, warned):
    release = make_questions(study, 100)
    make_run(release, "m", ("?" * unread).ljust(100, "+"))
    board = exhibit("leaderboard", Scope(release))
    for text in as_csv(board).decode(), as_latex(board).decode(), as_text(board), board.svg:
        assert ("unread" in text) is warned
    assert any("unread" in warning for warning in exhibit("cells", Scope(release)).warnings) is warned
    assert build_report(study, release)["runs"][0]["warnings"] == ["unread"] * warned
