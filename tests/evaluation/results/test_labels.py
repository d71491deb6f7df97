"""Old scores do not pass for new."""

import json
from datetime import UTC, datetime

from evaluation.results.catalogue import exhibit
from evaluation.results.scope import Scope
from tests.made_up_answers import make_run
from validation.models import Drift

MAY, JUNE = (datetime(2026, month, 1, tzinfo=UTC) for month in (5, 6))


def test_each_label_is_a_dated_row_and_a_mean_takes_the_latest(release):
    make_run(release, "bot", "+w" * (release.size // 2), label="new", created_at=JUNE)
    make_run(release, "bot", "+" * release.size, label="old", created_at=MAY)
    make_run(release, "bot", "w", label="just begun")
    scope = Scope(release)
    rows = [(row[0].text, row[0].small_print) for row in exhibit("leaderboard", scope).rows]
    assert rows[:2] == [("bot (old)", "2026-05-01"), ("bot (new)", "2026-06-01")] and len(rows) == 3
    assert exhibit("leaderboard", scope).finding.endswith("not that system’s latest: bot (new) scores 50.0%.")
    assert exhibit("conditions", scope).totals[0][1].value == 0.5


def test_labels_that_tie_give_each_rank_once(release):
    for label, wrong in zip("abcd", (0, 1, 1, 2), strict=True):
        make_run(release, "bot", "w" * wrong + "+" * (release.size - wrong), label=label)
    assert [row[4].text for row in exhibit("leaderboard", Scope(release)).rows] == ["2–4", "1–4", "1–4", "1–2"]


def test_a_providers_search_has_its_own_columns_beside_the_latest_closed_book_run(release):
    half = "+w" * (release.size // 2)
    make_run(release, "both", "+" * release.size)
    make_run(release, "both", half, condition="native")
    make_run(release, "both", "n" * release.size, condition="closed-book")
    make_run(release, "own", "+" * release.size, condition="native", label="now")
    make_run(release, "own", "n" * release.size, condition="closed-book", label="old", created_at=MAY)
    make_run(release, "own", "=" * release.size, condition="closed-book", label="new", created_at=JUNE)
    shown = exhibit("conditions", Scope(release))
    assert [[entry.value for entry in row[1:]] for row in shown.rows + shown.totals] == [
        [1, 0.5, 0, None, 1, None, 0.5],
        [None, 1, 1, None, None, None, 0],
        [1, 0.75, 0.5, None, 1, None, 0.25],
    ]
    assert shown.finding.endswith("a provider’s own search scores 25.0 points above closed book (2 models).")


def test_the_leaderboard_warns_of_a_repeat_from_a_later_day(release):
    make_run(release, "bot", "+" * release.size, created_at=MAY)
    make_run(release, "bot", "w" * release.size, repeat=2, created_at=JUNE)
    assert "on 2026-06-01, and scores 0.0%" in exhibit("leaderboard", Scope(release)).warnings[0]


def test_stale_questions_are_a_warning_when_running_and_reading(civi, release, llm, capsys, tmp_path):
    question = release.questions.first()
    Drift.objects.create(question=question, snapshot=question.snapshot, lost_quotes=question.quotes)
    civi("evaluate", "--model", "vendor/model", "--condition", "closed-book", "--subset", 2)
    assert "has 1 stale question" in capsys.readouterr().err
    assert "has 1 stale question" in exhibit("leaderboard", Scope(release)).warnings[0]
    assert json.loads(civi("report", "--format", "json"))["stale_questions"] == 1
    civi("export", "bundle", "--output", tmp_path / "bundle.zip")
    civi("verify", tmp_path / "bundle.zip")
