import html
import re
import threading
from dataclasses import asdict

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from civi.models import Job
from evaluation.agent.settings import PAPER, Settings
from evaluation.models import Run, Subset
from evaluation.paper import PAPER_EXTRACTOR, PAPER_MODELS
from evaluation.running.estimate import estimate
from evaluation.running.planning import Plan, start_evaluation
from evaluation.running.tallies import run_rows
from tests import factories
from tests.browser import assert_accessible, background_work
from tests.evaluation.running.scenes import EXTRACTOR, MODEL, RIGHT, WRONG, calls, model
from tests.evaluation.running.steps import AGENTIC, CLOSED_BOOK, evaluate, failure, finish
from tests.standins import services as fake
from tests.standins.services import error, reply


@pytest.fixture
def client(researcher):
    return factories.client_for(researcher)


def as_shown(client, url):
    """What a browser would post from the page's form, untouched."""
    values = {field.name: field.value() for field in client.get(url).context["form"]}
    return {name: value for name, value in values.items() if value is not None and value is not False}


def stored_rows():
    return {table.__name__: table.objects.count() for table in apps.get_models()}


def test_the_form_as_shown_makes_the_same_run_as_the_command(civi, study, release, llm, exa, client):
    civi(*AGENTIC)
    url = study.url("running:new")
    assert client.post(url, as_shown(client, url) | {"models": f" {MODEL}\r\n{MODEL}, "}).status_code == 302
    assert Run.objects.count() == 1


def test_the_papers_set_up_fills_the_form(study, release, llm, exa, client):
    url = study.url("running:new")
    client.post(url, as_shown(client, url + "?preset=paper") | {"subset": "draw", "subset_size": 3})
    assert {run.model for run in Run.objects.all()} == set(PAPER_MODELS) and Run.objects.count() == 30
    run = Run.objects.last()
    assert (run.settings, run.extractor, run.size) == (asdict(PAPER), PAPER_EXTRACTOR, 3)


def test_a_runs_page_leads_to_its_unscored_answers(civi, study, release, llm, client):
    llm.respond = fake.script(reply(), error(400))
    failure(civi, *CLOSED_BOOK, "--subset", 3, "--temperature", "none", "--no-answer-line")
    run = Run.objects.get()
    assert "Answer the 2 unscored" in client.get(study.url("running:run", run.pk)).text
    assert "2 answers unscored" in client.get(study.url("home")).text
    url, llm.respond = f"{study.url('running:new')}?like={run.pk}", model()
    client.post(url, as_shown(client, url))
    finish(Job.objects.get())
    assert Run.objects.get().answers.count() == 3


def test_each_count_links_to_as_many_answers_of_its_own_release(study, llm, client):
    release = factories.make_release(study, name="a&b / 1")
    cut_off, silent = reply("Let me think", finish_reason="length"), reply("I cannot help with that.")
    llm.respond = fake.script(error(400), cut_off, cut_off, silent, reply("Hmm."), reply(RIGHT))
    job, _ = evaluate(release)
    factories.make_release(study, name="later")
    links = re.findall(r'href="([^"]+outcome=(\w+))">(\d+)<', client.get(job.get_absolute_url()).text)
    assert [(outcome, count) for _, outcome, count in links] == [
        ("unscored", "1"),
        ("no_selection", "1"),
        ("unread", "3"),
        ("cut_off", "2"),
    ]
    for url, _, count in links:
        assert client.get(html.unescape(url)).context["page"].paginator.count == int(count)


def test_a_refused_plan_keeps_what_was_typed_and_draws_no_subset(study, release, client):
    url = study.url("running:new")
    page = client.post(url, as_shown(client, url) | {"models": "vendor/typed", "subset": "draw", "subset_size": 2})
    assert "OPENROUTER_API_KEY" in page.text and "vendor/typed" in page.text
    assert not Subset.objects.exists()


def test_the_estimate_is_from_list_prices_and_leaves_out_stored_answers(release, llm, exa):
    plan = Plan(release, [MODEL], ["closed-book"])
    low, high = estimate(plan, concurrency=2).cost
    assert high - low == pytest.approx(6 * (1500 - 200) * 0.000004)
    assert 6 * (150 * 0.000001 + 200 * 0.000004) < low < 6 * (250 * 0.000001 + 200 * 0.000004)
    assert estimate(plan, concurrency=2).seconds == (9, 45)
    prompted = Plan(release, [MODEL], ["closed-book"], settings=Settings(prompt="x" * 4000))
    assert estimate(prompted, concurrency=2).cost[0] - low == pytest.approx(6 * 1000 * 0.000001)
    evaluate(release)
    again = estimate(plan, concurrency=2)
    assert (again.answers, again.stored, again.cost_in_words) == (0, 6, "free")
    assert estimate(Plan(release, [MODEL], ["closed-book"], extractor=MODEL), concurrency=2).unread == 6


def test_the_estimate_counts_a_rag_search_once_and_keeps_to_the_search_rate(release, settings):
    settings.SEARCH_RATE = 2
    likely = estimate(Plan(release, ["builtin/guesser", "builtin/searcher"], ["rag"]), concurrency=16)
    assert likely.cost == pytest.approx((6 * 0.007, 6 * 0.007)) and likely.seconds == (3, 3)


def test_a_model_without_a_price_costs_unknown_not_nothing(civi, release, llm):
    printed = civi("evaluate", "--model", "vendor/typo", "--condition", "closed-book", "--estimate")
    assert "Cost: unknown" in printed and "Not in the provider’s list: vendor/typo" in printed
    assert not Run.objects.exists()


def test_estimating_and_testing_the_keys_store_nothing(study, release, llm, exa, client):
    llm.respond = lambda request: (
        error(404) if request.body["model"] == "vendor/typo" else model(searching=True, extractor="B")(request)
    )
    chosen = {"models": f"{MODEL} vendor/typo", "extractor": EXTRACTOR, "subset": "draw", "subset_size": 2}
    posted, before = as_shown(client, study.url("running:new")) | chosen, stored_rows()
    assert client.post(study.url("running:estimate"), posted).context["estimate"].answers == 4
    outcomes = client.post(study.url("running:test-keys"), posted).context["outcomes"]
    assert [outcome.works for outcome in outcomes] == [True, True, False, True]
    assert len(exa.requests) == 1
    llm.respond = model(extractor="C")
    misread = client.post(study.url("running:test-keys"), posted | {"search": "local"}).context["outcomes"][-1]
    assert not misread.works and "as C" in misread.detail
    assert stored_rows() == before


def test_only_a_run_without_answers_can_be_removed(study, release, llm, client):
    _, (answered,) = evaluate(release)
    job, (empty,) = start_evaluation(plan=Plan(release, ["vendor/typo"], ["closed-book"]), by=None, foreground=True)
    for run, words in [(answered, "has answers"), (empty, "Pause it first")]:
        assert words in client.post(study.url("running:remove", run.pk), follow=True).text
    client.post(study.url("job-steer", job.pk), {"action": "pause"})
    client.post(study.url("running:remove", empty.pk))
    assert list(Run.objects.all()) == [answered] and not job.tasks.exists()
    assert not Job.objects.filter(state=Job.State.PAUSED).exists()


def test_pages_say_what_to_do_next_and_survive_bad_queries(study, client):
    routes = ["running:runs", "running:new", "running:diagnose", "running:audit"]
    assert all('class="empty"' in client.get(study.url(route)).text for route in routes)
    factories.make_release(study)
    for route in routes:
        assert client.get(study.url(route) + "?release=%00x&like=99999999999999999999&preset=x").status_code == 200
    assert "Evaluate a model" in client.get(study.url("home")).text


def test_another_studys_runs_and_replies_are_out_of_reach(release, llm):
    job, (run,) = evaluate(release)
    outsider = factories.make_member(factories.make_study(), "lead")
    own = {
        "run": run.pk,
        "rescore": run.pk,
        "remove": run.pk,
        "leave-out": job.pk,
        "change-extractor": job.pk,
        "audit-reply": run.answers.first().pk,
    }
    client = factories.client_for(outsider)
    assert {client.post(outsider.study.url(f"running:{route}", pk)).status_code for route, pk in own.items()} == {404}
    client.post(outsider.study.url("running:diagnose"), {"runs": run.pk, "concurrency": 1})
    assert Job.objects.count() == 1


def test_the_live_view_takes_the_same_queries_for_any_number_of_runs(release, llm, client):
    counts = []
    for models in (["a/one"], ["a/two", "a/three", "a/four"]):
        job, _ = evaluate(release, models)
        with CaptureQueriesContext(connection) as queries:
            client.get(job.get_absolute_url())
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_tallies_are_worked_out_again_only_for_runs_that_moved(release, llm, django_assert_num_queries):
    llm.respond = model(WRONG)
    choices = {"conditions": ["agentic"], "search": "local", "settings": Settings()}
    _, runs = evaluate(release, **choices)
    assert run_rows(runs)[0].diagnosed == 0
    with django_assert_num_queries(1):
        assert run_rows(runs)[0].wrong == 6
    assert run_rows(evaluate(release, diagnose=True, **choices)[1])[0].diagnosed == 6
    assert run_rows(evaluate(release, extractor=EXTRACTOR, **choices)[1])[0].right == 6


def test_a_researcher_sets_up_steers_and_diagnoses_a_run(transactional_db, study, release, researcher, llm, open_page):
    may_answer, down = threading.Event(), release.questions.first().stem

    def respond(request):
        if request.body["model"] == "vendor/typo":
            return error(404, "No such model")
        assert may_answer.wait(20)
        return error(400, "Not today") if down in request.prompt else reply(WRONG)

    llm.respond = respond
    page = open_page(researcher)
    page.goto(study.url("running:runs"))
    page.get_by_role("link", name="Set up a run").click()
    page.get_by_label("builtin/searcher").check()
    expect(page.locator("#estimate")).to_contain_text("Free")
    page.get_by_role("button", name="Test with one question").click()
    expect(page.locator("#trial")).to_contain_text("Works")
    page.get_by_label("Filter the list").fill("VENDOR")
    expect(page.get_by_label("builtin/searcher")).to_be_hidden()
    page.get_by_label(f"{MODEL} $1.00 / $4.00").check()
    expect(page.get_by_label("Chosen models")).to_have_value(f"builtin/searcher\n{MODEL}")
    page.get_by_label("Chosen models").fill(f"vendor/typo\nbuiltin/searcher\n{MODEL}")
    page.get_by_label("Calls at once").fill("1")
    page.get_by_label("Calls at once").press("Enter")
    expect(page.locator("#estimate")).to_contain_text("18 in 3 runs")
    assert not Job.objects.exists()
    assert_accessible(page)
    with background_work():
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_label("Go on without")).to_have_value("vendor/typo", timeout=15_000)
        assert_accessible(page)
        page.get_by_role("button", name="Leave it out and resume").click()
        page.get_by_role("button", name="Pause").click()
        may_answer.set()
        page.get_by_role("button", name="Resume", exact=True).click()
        retry = page.get_by_role("button", name="Retry the 1 failed")
        retry.wait_for()
        expect(page.get_by_role("row", name=MODEL)).to_contain_text("5 of 6")
        expect(page.get_by_role("row", name="Not today")).to_be_visible()
        llm.respond = model(RIGHT)
        retry.click()
        expect(page.get_by_role("row", name=MODEL)).to_contain_text("16.7%", timeout=15_000)
        page.goto(study.url("running:diagnose"))
        assert_accessible(page)
        page.get_by_role("button", name="Diagnose").click()
        expect(page.get_by_role("row", name=MODEL)).to_contain_text("5 of 5", timeout=15_000)
    assert len(calls(llm)) == 6 + 1 + 5
    page.get_by_role("link", name=MODEL).click()
    page.get_by_role("button", name="Rescore").click()
    expect(page.get_by_text("Rescored: 0 answers turned right")).to_be_visible()
    assert_accessible(page)
