"""ARISE's split, its checks, and what it says of questions and pages."""

import json

import pytest

from curation.extraction import from_text
from curation.snapshots import store_snapshot
from evaluation.models import Diagnosis
from evaluation.results.catalogue import exhibit
from evaluation.results.scope import Scope
from tests.factories import QUOTE, make_page, make_question
from tests.made_up_answers import make_run
from validation.releases.freezing import freeze_release


def values(row):
    return [entry.value for entry in row]


def test_the_split_is_of_diagnosed_failures_pooled_and_as_a_mean(release):
    make_run(release, "a", "++BBRGCwn.")
    make_run(release, "b", "+++++++++R")
    release.questions.filter(code="v1-00007").update(quotes_found=False)
    scope = Scope(release)
    modes = exhibit("failure-modes", scope)

    assert values(modes.rows[1]) == ["a", 7 / 9, 2, 1, 1, 1, 2, 0.6]
    assert [row[-1].value for row in modes.totals] == pytest.approx([4 / 6, 0.8])
    assert "1 with no snapshot that holds the quotes, and 1 not yet answered" in modes.notes[-1]
    assert [(row[1].value, row[2].value) for row in exhibit("flow", scope).rows] == [(8, 2), (6, 1), (5, 2), (3, 2)]
    assert [values(row)[:3] for row in exhibit("remedies", scope).rows] == [
        ["b", "Retrieval", 1],
        ["a", "Search bypass", 0.4],
    ]
    assert values(exhibit("modes-by-level", scope).rows[2]) == ["Local", 0.5, 0, 1, 1, 0, 0, 0.5, 0.5]


def test_bars_are_as_long_as_the_error_rate(release):
    make_run(release, "a", "++++++++RR")
    make_run(release, "b", "++BBRRRRRR")
    shapes = exhibit("failure-modes", Scope(release)).chart.shapes
    retrieval = [shape.points[1][0] - shape.points[0][0] for shape in shapes if shape.tone == "first"]
    assert retrieval[2] == pytest.approx(3 * retrieval[1])  # The first is the key's.


def test_an_undiagnosed_run_has_no_split_rather_than_zeros(release):
    make_run(release, "a", "++wwn")
    modes = exhibit("failure-modes", Scope(release))
    assert values(modes.rows[0])[2:] == [None, None, None, None, 3, None]
    assert modes.finding == "3 failures are waiting to be diagnosed."


def test_the_three_checks(release):
    run = make_run(release, "a", "GGGRRB++++")
    diagnoses = list(Diagnosis.objects.order_by("answer__question").values_list("pk", flat=True))
    for at, change in enumerate(
        [{"gold_cited": True}, {"evidence_shown": False}, {"evidence_shown": None}, {"evidence_shown": True}]
    ):
        Diagnosis.objects.filter(pk=diagnoses[at]).update(**change)
    make_run(release, "a", "+ww+w", parent=run)
    scope = Scope(release)

    assert values(exhibit("evidence", scope).rows[0]) == ["a", 3, 1, 1, 1, 1]
    assert values(exhibit("cited-rule", scope).rows[0]) == ["a", 2, 3, 3 / 6, 4, 1, 5 / 6]
    assert values(exhibit("retry-control", scope).rows[0]) == ["a", 6, 5, 2 / 5, 1 / 3]
    assert values(exhibit("failure-modes", scope).rows[0])[2:6] == [1, 2, 3, 0]


def test_a_question_is_suspect_when_most_models_fail_with_the_source(release):
    make_run(release, "a", "CCCC")
    make_run(release, "a", "CCCC", repeat=2)
    make_run(release, "b", "CC+R")
    make_run(release, "c", "C+.R")
    make_run(release, "builtin/guesser", "CCCC")
    rows = exhibit("suspects", Scope(release)).rows
    assert [(row[0].value, row[2].value, row[3].value) for row in rows] == [("v1-00000", 3, 3), ("v1-00001", 2, 3)]


def test_an_institution_sees_its_missed_pages_and_what_was_cited_instead(release):
    make_run(release, "a", "R+BG" + "RR", answers={"cited": lambda place: [f"https://www.forum.example/{place}"]})
    toronto = release.questions.get(code="v1-00004")
    rows = exhibit("institutions", Scope(release)).rows
    assert [values(row)[1:] for row in rows] == [[2, 1, 2, "forum.example (2)"], [1, 0.5, 1, "forum.example (1)"]]
    assert rows[0][0].value == toronto.institution.name

    pages = exhibit("missed-pages", Scope(release, {"institution": str(toronto.institution_id)})).rows
    assert [row[0].note for row in pages] == [toronto.page.url]


def test_a_miss_needs_no_failure_or_diagnosis_and_ends_when_a_fetch_shows_a_redirect(study, civi, tmp_path):
    page = make_page(study, url="https://city.example/old", text=None)
    questions = [make_question(page, validated_elsewhere=True) for _ in range(4)]
    release = freeze_release(study=study, name="v1", by=None)
    retrieved = [["http://www.city.example/old/?utm_source=x"], ["https://city.example/new"], ["https://a.example"], []]
    cited = "https://blog.example/1 https://blog.example/2"
    answers = [
        {"id": question.code, "model": "m", "reply": f"{cited}\nAnswer: C, H", "searched": True, "retrieved": urls}
        for question, urls in zip(questions, retrieved, strict=True)
    ]
    (tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, answers)))
    civi("import", tmp_path / "answers.jsonl")
    assert values(exhibit("missed-pages", Scope(release)).rows[0])[2:] == [2, 2 / 3, 0, "blog.example (2)"]

    store_snapshot(page=page, extracted=from_text(QUOTE), method="fetched", final_url="https://city.example/new")
    assert values(exhibit("missed-pages", Scope(release)).rows[0])[2:] == [1, 1 / 3, 0, "blog.example (1)"]
