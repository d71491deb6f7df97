"""`civi report`."""

import json

import pytest

from tests.made_up_answers import make_run


def test_json_has_every_promised_field(release, civi):
    cited = ["https://www.canada.ca/a", "https://blog.example/"]
    make_run(release, "v/m", "+=BRGC0?w.", answers={"cited": lambda place: cited[:place]})
    make_run(release, "v/m", "=nnnnnnnnn", condition="closed-book", answers={"cut_off": True})
    report = json.loads(civi("report", "--format", "json"))

    assert (report["questions"], report["human_baseline"]) == (10, None)
    assert report["validation"] == {"n": 0, "accepted": 0} | dict.fromkeys(["raw_agreement", "kappa", "ac1", "alpha"])
    agentic, closed_book = report["runs"]
    expected = {
        "model": "v/m",
        "condition": "agentic",
        "scored": 9,
        "unscored": 1,
        "correct": 2,
        "no_selection": 1,
        "unread": 1,
        "accuracy": 2 / 9,
        "accuracy_ci": pytest.approx([0.0632, 0.5474], abs=1e-4),
        "matched_accuracy": None,
        "matched_scored": 0,
        "search_rate": 5 / 9,
        "no_search_accuracy": 0.25,
        "delta_skip": pytest.approx(0.15),
        "mean_ahr": (1 + 4 * 0.5) / 8,
        "by_level": {
            "federal": {"scored": 4, "correct": 2},
            "state": {"scored": 3, "correct": 0},
            "local": {"scored": 2, "correct": 0},
        },
        "arise": {"search_bypass": 1, "retrieval": 1, "grounding": 1, "comprehension": 1, "undiagnosed": 3},
    }
    assert {name: agentic[name] for name in expected} == expected
    assert closed_book["cut_off"] == 10
    assert [closed_book[name] for name in ("search_rate", "delta_skip", "mean_ahr", "arise")] == [None] * 4


def test_a_study_without_a_release_reports_nothing_rather_than_zeros(study, civi):
    report = json.loads(civi("report", "--format", "json"))
    assert (report["questions"], report["runs"], report["human_baseline"]) == (0, [], None)
    assert "civi release NAME" in civi("report")


def test_text_has_the_tables_and_the_real_settings(release, civi):
    assert "civi evaluate" in civi("report")
    make_run(release, "builtin/searcher", "+++BRGC...", extractor="v/reader")
    make_run(release, "sly\x1b[2J", "+w", imported=True)
    text = " ".join(civi("report").split())

    started = release.runs.get(model="builtin/searcher", parent=None).started_on
    assert f"builtin/searcher (partial: 7 of 10 scored, 3 unscored, {started}) 42.9% (15.8–75.0)" in text
    for words in (
        "Failure modes",
        "not language models",
        "excerpt characters 4000",
        "by the model v/reader",
        "were imported",
    ):
        assert words in text
    assert "\x1b" not in text
