"""The explorer's text search finds the same answers on every database."""

import pytest

from tests.factories import make_page, make_question
from tests.made_up_answers import add_answers, make_questions, make_run
from validation.releases.freezing import freeze_release

REPLIES = {
    "cites": "See the By-Law at https://www.toronto.ca/permits_2024?fee=$50.",
    "unsure": "I could **not**\nverify this. L’ÉCOLE est fermée.",
    "sure": "I could verify this, not that. " + "Word " * 3000 + "finally",
}


@pytest.fixture
def search(study, client):
    return lambda words, **query: client.get(study.url("dashboards:explorer"), {"q": words, **query})


def test_replies_are_searched_for_words_in_order(release, search):
    for model, reply in REPLIES.items():
        make_run(release, model, "+", answers={"reply": reply})
    expected = {
        "could not verify": ["unsure"],
        "COULD": ["unsure", "sure"],
        "could ver": ["sure"],
        "could ve": [],
        "ould": [],
        "by law": ["cites"],
        "toronto.ca/permits_2024": ["cites"],
        "$50": ["cites"],
        "école": ["unsure"],
        "finally": ["sure"],
        '"could" OR NOT*': [],
        "' <-> :* & \\": [],
    }
    for words, models in expected.items():
        rows = search(words, **{"in": "replies"}).context["rows"]
        assert [row["run"].run.model for row in rows] == models, words
        assert all(row["passage"] for row in rows), words
    assert "I <mark>could **not** verify</mark> this." in search("could not verify", **{"in": "replies"}).text


def test_a_search_keeps_to_its_filters_and_sees_new_replies(study, release, search):
    run = make_run(release, "m", "+R", answers={"reply": "A <b>permit</b>."})
    make_run(make_questions(study, 2, name="v2"), "m", "++", answers={"reply": "A permit."})
    replies = {"in": "replies", "release": "v1"}
    assert len(search("permit", **replies).context["rows"]) == 2
    assert "&lt;b&gt;<mark>permit</mark>" in search("permit", outcome="wrong", **replies).text
    add_answers(run, "..+", reply="Permits.")
    assert len(search("permit", **replies).context["rows"]) == 3


def test_questions_are_searched_in_any_alphabet_and_case(study, search):
    options = [f"Québec “{number}”" for number in range(8)]
    make_question(make_page(study, title="Écoles"), options=options, validated_elsewhere=True)
    make_run(freeze_release(study=study, name="v1", by=None), "m", "+")
    assert [len(search(words).context["rows"]) for words in ("QUÉBEC “3", "écoles", "u00e9")] == [1, 1, 0]
