"""The CIVI paper's tables, from made-up answers with the same counts."""

import pytest

from evaluation.results.catalogue import exhibit
from evaluation.results.report import build_report
from evaluation.results.scope import Scope
from tests.made_up_answers import make_baseline, make_questions, make_run, make_subset

QUESTIONS = 4097
# Per cent right with search, closed book and RAG.
TABLE_3 = [
    (72.88, 60.4, 61.9), (57.18, 45.1, 47.4), (68.46, 55.1, 52.4), (63.05, 56.9, 57.7), (45.45, 33.3, 32.9),
    (78.28, 73.2, 68.4), (62.44, 66.5, 54.2), (51.12, 42.7, 47.3), (60.20, 48.9, 51.0), (55.33, 32.0, 50.6),
]  # fmt: skip
TABLE_7 = [
    (78.54, 78.05, 78.54), (73.66, 72.44, 74.39), (69.02, 68.29, 68.29), (63.90, 64.88, 62.20), (61.71, 63.41, 60.49),
    (59.27, 61.22, 61.46), (58.54, 59.27, 57.56), (56.59, 53.66, 57.07), (49.27, 52.00, 50.49), (44.63, 43.17, 46.10),
]  # fmt: skip
UNTRACED = {"reply": ""}


def scoring(per_cent, questions, marks="+w"):
    right = round(per_cent * questions / 100)
    return marks[0] * right + marks[1] * (questions - right)


@pytest.mark.one_database
def test_tables_2_and_3(study):
    release = make_questions(study, QUESTIONS, per_page=120)
    thousand = make_subset(release, range(1000))
    for number, row in enumerate(TABLE_3):
        # Only the three models whose intervals are checked need the whole set.
        subset, size = (None, QUESTIONS) if number in (0, 4, 5) else (thousand, 1000)
        for condition, per_cent in zip(("agentic", "closed-book", "rag"), row, strict=True):
            outcomes = scoring(per_cent, size, "+w" if condition == "agentic" else "=n")
            if (number, condition) == (0, "agentic"):  # It skips search on 30.2%, and gets 68.4% of those right.
                outcomes = scoring(68.4, 1237, "=n") + "+" * (2986 - 846) + "w" * 720
            make_run(release, f"model-{number}", outcomes, condition=condition, subset=subset, answers=UNTRACED)
    scope = Scope(release)

    board = exhibit("leaderboard", scope).rows
    published = [
        (round(100 * row[1].value, 2), round(50 * (row[1].interval.high - row[1].interval.low), 1)) for row in board
    ]
    assert published[:3] == [(78.28, 1.3), (72.88, 1.4), (45.45, 1.5)]

    assert exhibit("conditions", scope).finding == (
        "On average, agentic search scores 10.0 points above closed book (10 models) "
        "and 9.1 points above RAG (10 models)."
    )
    skipping = {row[0].text: [entry.text for entry in row[1:]] for row in exhibit("skipping", scope).rows}
    assert skipping["model-0"] == ["68.4%", "60.4%", "+8.0"]
    assert skipping["model-4"] == ["–", "33.3%", "–"]

    first = build_report(study, release)["runs"][0]
    assert (first["correct"], round(first["search_rate"], 3), round(first["delta_skip"], 3)) == (2986, 0.698, 0.080)


@pytest.mark.one_database
def test_table_7(study):
    release = make_questions(study, 410, per_page=50)
    for number, repeats in enumerate(TABLE_7):
        for repeat, per_cent in enumerate(repeats, 1):
            make_run(release, f"model-{number}", scoring(per_cent, 410), repeat=repeat, answers=UNTRACED)

    assert exhibit("stability", Scope(release)).finding == (
        "Between repeats, a model’s accuracy ranges over 2.2 points on average, and at most 3.4 points (model-7)."
    )


def test_table_5(study):
    release = make_questions(study, 200, per_page=25)
    people = ["+" * right + "n" * (150 - right) for right in (132, 137, 140, 142, 144)]
    make_baseline(make_subset(release, range(150)), *people)
    make_run(release, "model", scoring(77.33, 150) + "+" * 50)

    assert "is 15.3 points behind them" in exhibit("matched", Scope(release)).finding
    report = build_report(study, release)
    assert report["runs"][0]["matched_accuracy"] == pytest.approx(116 / 150)
    people = report["human_baseline"]
    assert [people[name] for name in ("participants", "questions")] == [5, 150]
    assert (round(people["mean"], 4), round(people["sd"], 3)) == (0.9267, 0.031)
