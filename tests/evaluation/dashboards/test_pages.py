"""The results pages and the explorer, through the test client."""

from statistics import fmean

import pytest
from django.http import QueryDict

from civi.exhibits.charts.shapes import SERIES_TONES
from civi.exhibits.entries import whole
from evaluation.results.catalogue import EXHIBITS, TOPICS, exhibit
from evaluation.results.scope import Scope
from evaluation.results.selection import Selection
from tests.evaluation.dashboards.conftest import AWKWARD
from tests.factories import client_for, make_member
from tests.made_up_answers import diagnose, make_questions, make_run

ROUTES = [f"dashboards:{topic.name}" for topic in TOPICS] + ["dashboards:explorer"]
NAMES = "release model condition country level function first second institution scores metric run asked common differs"
NAMES += " people host question source outcome mode behaviour q in page"


def every_page(client, study, query=None):
    responses = [client.get(study.url(route), query) for route in ROUTES]
    assert [response.status_code for response in responses] == [200] * len(ROUTES)
    return [response.content.decode() for response in responses]


def test_each_empty_state_says_what_to_do(study, client):
    assert all("Freeze a release" in page for page in every_page(client, study))
    release = make_questions(study, 4)
    assert all("Set up a run" in page for page in every_page(client, study))
    make_run(release, "waiting", "")
    assert "Start a run" in every_page(client, study)[0]
    make_run(release, "alone", "=", condition="closed-book")
    every_page(client, study)
    every_page(client, study, {"condition": "closed-book"})


@pytest.mark.parametrize("value", ["\x00<b>", "9" * 30, "²"])
def test_nonsense_in_the_query_is_harmless(study, client, results, value):
    assert not any("<b>" in page for page in every_page(client, study, dict.fromkeys(NAMES.split(), value)))


def test_filters_that_leave_no_question_leave_no_figure(study, client, results):
    every_page(client, study, {"country": "Australia", "level": "local", "model": "third"})
    scope = Scope(results, {"country": "Australia", "level": "local", "model": "third"})
    assert [slug for slug in EXHIBITS if exhibit(slug, scope).rows] == ["runs"]


def test_results_are_for_researchers_and_leads(study, results, lead):
    answer = results.runs.first().answers.first()
    urls = [study.url(route) for route in [*ROUTES, "dashboards:download", "dashboards:report"]]
    urls += [study.url("dashboards:answer", answer.pk), study.url("dashboards:question", answer.question_id)]
    outsider = client_for(make_member(study, "validator", "curator"))
    assert {outsider.get(url).status_code for url in urls} == {403}
    assert client_for(lead).get(urls[0]).status_code == 200


@pytest.mark.parametrize("filters", [{}, {"country": "Canada", "condition": "agentic"}])
def test_a_count_links_to_that_many_answers(study, results, filters):
    checked = 0
    for slug in EXHIBITS:
        made = exhibit(slug, Scope(results, filters))
        for entry in (entry for row in [*made.rows, *made.totals] for entry in row):
            path, _, query = entry.url.partition("?")
            if entry.show is whole and path == study.url("dashboards:explorer"):
                query = QueryDict(query)
                assert len(Selection(Scope(results, query.dict()), query).places()[0]) == entry.value, (slug, query)
                checked += 1
    assert checked > 60


def test_every_number_in_a_table_or_a_chart_is_a_link(results):
    scope = Scope(results, {"scores": f"first 1\nthird 2\n{AWKWARD} 3", "metric": "accuracy"})
    for slug in EXHIBITS:
        made = exhibit(slug, scope)
        entries = [pair for row in [*made.rows, *made.totals] for pair in zip(made.columns, row, strict=True)]
        unlinked = {
            column for column, entry in entries if entry.is_number and (entry.value or entry.interval) and not entry.url
        }
        assert unlinked <= {"Pasted score"}, slug
        for shape in made.chart.shapes if made.chart else []:
            x, y = map(fmean, zip(*shape.points, strict=True))
            if shape.tone in SERIES_TONES and not shape.width and y > 26:  # Below the key.
                assert any(0 <= x - at.x <= at.width and 0 <= y - at.y <= at.height for at in made.chart.links), slug


def test_the_explorer_filters_and_searches(study, client, results):
    def found(**query):
        rows = client.get(study.url("dashboards:explorer"), query).context["rows"]
        return [(row["question"].code[-2:], row["run"].run.model, row["mode"]) for row in rows]

    assert found(mode="grounding", model="first") == [("08", "first", "Grounding")]
    assert found(outcome="no_selection") == [("09", "first", "Undiagnosed")]
    assert found(outcome="unscored", model="third", level="local", country="Australia", function="03") == [
        ("10", "third", ""),
        ("11", "third", ""),
    ]
    assert found(q="  NUMBER 11?", condition="closed-book") == [("11", "first", "")]
    assert found(q="%") == []
    assert found(q="Toronto.ca/V1/4", condition="rag") == [("04", "first", ""), ("05", "first", "")]
    assert len(found(page=2)) == 11 + 12 + 12 + 6 + 10 + 9 - 40


def test_the_explorer_s_queries_do_not_grow_with_its_rows(study, client, results, django_assert_max_num_queries):
    client.get(study.url("dashboards:explorer"))
    with django_assert_max_num_queries(10):
        client.get(study.url("dashboards:explorer"))


def test_an_earlier_release_can_be_chosen(study, client, results):
    make_questions(study, 2, name="v2")
    assert "See release v1" in client.get(study.url("dashboards:leaderboard")).text
    assert "Release v1 ·" in client.get(study.url("dashboards:leaderboard"), {"release": "v1"}).text


def test_a_question_s_page_has_every_run_and_person(study, client, results):
    page = client.get(study.url("dashboards:question", results.questions.get(code="v1-00007").pk))
    assert "Models: 1 of 5 right" in page.text
    assert "People: 1 of 2 right" in page.text
    assert (page.context["picks"][0]["models"], page.context["picks"][0]["people"]) == (4, 1)


def test_the_home_card_counts_diagnosed_failures(study, client, release):
    assert "Needs wrong answers" in client.get(study.url("home")).text
    run = make_run(release, "m", "+Rww")
    release.questions.filter(code="v1-00003").update(quotes_found=False)
    home = client.get(study.url("home")).text
    assert "1 of 3" in home
    assert "Diagnose 1 failure" in home
    diagnose(run, "..G")
    assert "Diagnose 1 failure" not in client.get(study.url("home")).text


def test_an_answer_s_page_shows_the_extractor_s_call(study, client, release):
    answer = make_run(release, "m", "+", extractor="vendor/reader", answers={"extractor_letters": "CH"}).answers.get()
    answer.extractions.create(model="vendor/reader", letters="CH", output="<C, H>", cost=0.25, served_by="Host")
    page = client.get(study.url("dashboards:answer", answer.pk)).text
    assert all(words in page for words in ("vendor/reader", "&lt;C, H&gt;", "$0.25", "served by Host"))
