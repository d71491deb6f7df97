"""Runs against what real services do."""

import pytest
from playwright.sync_api import expect

from civi.models import Job
from civi.packing import unpack
from evaluation.models import Answer, Extraction, Run
from evaluation.paper import PAPER_EXTRACTOR, PAPER_MODELS
from tests import factories
from tests.browser import assert_accessible
from tests.evaluation.running.scenes import EXTRACTOR, MODEL, RIGHT, WRONG, calls, model
from tests.evaluation.running.steps import AGENTIC, CLOSED_BOOK, evaluate, failure, finish, scores
from tests.standins import services as fake
from tests.standins.services import reply, script


def test_the_cap_counts_what_ones_own_provider_charges(civi, release, llm):
    llm.respond = script(fake.own_key(reply(RIGHT), fee=0.025, upstream=0.5))
    assert "spending cap" in failure(civi, *CLOSED_BOOK, "--max-cost", 1, "--concurrency", 1)
    assert (len(calls(llm)), Job.objects.get().spent) == (2, pytest.approx(1.05))


@pytest.mark.parametrize(("cap", "left"), [(0.004, 0.002), (0.0015, 0), (None, None)])
def test_answering_the_unscored_offers_what_is_left_of_the_cap(study, release, llm, lead, cap, left):
    llm.respond = script(reply(), reply(), fake.error(402))
    _, (run,) = evaluate(release, concurrency=1, max_cost=cap)
    form = factories.client_for(lead).get(f"{study.url('running:new')}?like={run.pk}").context["form"]
    assert (form["max_cost"].value(), form["concurrency"].value()) == (left, 1)


def test_hundreds_of_tool_calls_make_no_more_searches_than_the_budget_has_pages(civi, release, llm, exa):
    llm.respond = lambda request: fake.searches(*map(str, range(200))) if request.may_search else reply(RIGHT)
    assert "1 of 1 right" in civi(*AGENTIC, "--subset", 1)
    assert (len(exa.requests), len(calls(llm))) == (10, 2)


def test_a_refused_query_is_sent_once_and_the_model_goes_on(civi, release, llm, exa):
    llm.respond, exa.respond = model(searching=True), script(fake.prohibited_query())
    assert "6 of 6 right" in civi(*AGENTIC, "--concurrency", 1)
    civi(*AGENTIC, "--model", "vendor/b")
    assert len(exa.requests) == 1 and "refused this query" in calls(llm)[-1].tool_replies[0]
    assert set(Answer.objects.values_list("searched", flat=True)) == {True}


def test_a_refused_rag_query_leaves_its_answers_unscored_and_is_never_sent_again(civi, release, llm, exa):
    stem = release.questions.first().stem
    exa.respond = lambda request: fake.prohibited_query() if request.body["query"] == stem else fake.results()
    for _ in range(2):
        assert "content policy" in failure(civi, *AGENTIC, "--model", "vendor/b", "--condition", "rag")
    assert (len(exa.requests), Answer.objects.count()) == (6, 10)


def test_a_reasoning_model_answers_and_extracts_and_what_was_sent_is_recorded(civi, study, release, llm, lead):
    llm.respond = fake.reasoning_model(lambda request: model()(request) | {"model": f"{request.body['model']}-0611"})
    assert "6 of 6 right" in civi(*CLOSED_BOOK, "--extractor", EXTRACTOR)
    adapted, answer = {"max_tokens": "max_completion_tokens", "temperature": None}, Answer.objects.first()
    assert (answer.adapted, answer.reported_model) == (adapted, f"{MODEL}-0611")
    assert Extraction.objects.values_list("adapted", "reported_model").first() == (adapted, f"{EXTRACTOR}-0611")
    assert unpack(answer.trace.packed)["setup"]["temperature_sent"] is None
    page = factories.client_for(lead).get(study.url("running:run", answer.run_id)).text
    assert "max_completion_tokens" in page and f"{MODEL}-0611" in page


@pytest.mark.parametrize(("context", "warned"), [(100_000, False), (1024, True)])
def test_a_server_that_truncates_is_warned_of(civi, study, release, llm, exa, lead, capsys, context, warned):
    llm.respond = fake.ollama(model(), context=context)
    exa.respond = script(fake.results(*(fake.page(f"https://a.example/{n}", "Fees are due. " * 300) for n in "123")))
    civi(*AGENTIC, "--condition", "rag")
    page = factories.client_for(lead).get(study.url("running:run", Run.objects.get().pk)).text
    assert ["For 6 answers, the server" in text for text in (capsys.readouterr().err, page)] == [warned] * 2


def test_an_empty_reply_after_tool_results_gets_a_new_user_message(civi, release, llm, exa):
    llm.respond = fake.silent_after_tools(model(searching=True))
    assert "6 of 6 right" in civi(*AGENTIC)
    trace = unpack(Answer.objects.first().trace.packed)
    assert [message["role"] for message in trace["messages"]] == ["user", "assistant", "tool", "user", "assistant"]
    assert (len(calls(llm)), trace["cost"]) == (18, pytest.approx(0.003 + 0.007))


def test_a_model_that_stays_silent_is_unscored_without_identical_retries(civi, release, llm, exa):
    llm.respond = lambda request: reply("") if request.tool_replies else fake.searches("permit")
    assert "even when asked to continue" in failure(civi, *AGENTIC, "--subset", 1)
    assert (len(calls(llm)), Answer.objects.count()) == (3, 0)


def test_a_providers_filter_is_unscored_and_the_models_own_refusal_is_wrong(release, llm):
    declined = fake.filtered()
    declined["choices"][0]["native_finish_reason"] = "refusal"
    own = [fake.refusal(), fake.refusal(finish_reason="content_filter"), declined]
    llm.respond = script(fake.filtered(), fake.filtered(RIGHT), *own, reply(WRONG))
    job, (run,) = evaluate(release, concurrency=1)
    assert (scores(run), len(calls(llm)), job.spent) == ([False] * 4, 6, pytest.approx(0.006))


def test_a_filtered_extractor_leaves_the_answer_unscored_at_once(release, llm):
    llm.respond = model(extractor=fake.filtered("C"))
    _, (run,) = evaluate(release, extractor=EXTRACTOR)
    assert (scores(run), len(calls(llm, EXTRACTOR))) == ([], 6)


PAPER = ["evaluate", "--preset", "paper", "--subset", 1, "--condition", "closed-book"]


def serving_all_but(*gone):
    return lambda request: fake.no_longer_served(name) if (name := request.body["model"]) in gone else reply("C, H")


def test_the_preset_names_the_models_that_are_gone_and_goes_on_without_them(civi, release, llm, capsys):
    gone = [PAPER_MODELS[0], PAPER_MODELS[7]]
    llm.respond = serving_all_but(*gone)
    for _ in range(2):
        assert f"--without {' '.join(gone)}" in failure(civi, *PAPER)
    assert f"Going on without {gone[1]}" in capsys.readouterr().err
    assert civi(*PAPER, "--without", *gone).count("1 of 1 right") == 8
    assert [len(calls(llm, name)) for name in PAPER_MODELS if name not in gone] == [1] * 8
    assert "no vendor/typo to leave out" in failure(civi, *PAPER, "--without", "vendor/typo")


def test_a_preset_with_no_model_served_stops(civi, release, llm):
    llm.respond = serving_all_but(*PAPER_MODELS)
    assert "cannot serve" in failure(civi, *PAPER)


@pytest.mark.parametrize("other", [EXTRACTOR, "rules"])
def test_the_presets_extractor_can_be_replaced_without_asking_again(civi, release, llm, other):
    llm.respond = serving_all_but(PAPER_EXTRACTOR)
    assert f"{PAPER_EXTRACTOR} is the extractor: replace it" in failure(civi, *PAPER)
    assert civi(*PAPER, "--extractor", other).count("1 of 1 right") == 10
    assert [len(calls(llm, name)) for name in PAPER_MODELS] == [1] * 10


def test_the_job_page_replaces_an_extractor_that_is_gone(open_page, release, llm, lead):
    llm.respond = serving_all_but("vendor/old")
    job, (run,) = evaluate(release, extractor="vendor/old")
    page, stale = open_page(lead), open_page(lead)
    for tab in (page, stale):
        tab.goto(job.get_absolute_url())
    assert_accessible(page)
    page.get_by_label("Another extractor").fill(EXTRACTOR)
    page.get_by_role("button", name="Replace it and resume").click()
    expect(page.get_by_label("Another extractor")).to_have_count(0)
    stale.get_by_role("button", name="Replace it and resume").click()
    expect(stale.get_by_text("not waiting for another extractor")).to_be_visible()
    assert (finish(job).state, scores(run)) == (Job.State.FINISHED, [True] * 6)
    assert (len(calls(llm)), len(calls(llm, EXTRACTOR))) == (6, 6)
