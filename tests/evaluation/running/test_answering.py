import json
import logging
import re
from contextlib import closing, suppress

import pytest
from django.core.management import CommandError

from civi.clients import configured
from civi.jobs import control
from civi.jobs.attempt import Attempt, Meter
from civi.models import AuditEvent, Job, Task
from civi.packing import unpack
from evaluation.agent.prompts import Prompted
from evaluation.agent.settings import NUMBERS, Settings
from evaluation.models import Answer, Extraction, Run, Trace
from evaluation.running.agents import agent_for
from evaluation.running.answer_tasks import AnswerQuestions
from evaluation.running.model_calls import Asker
from evaluation.running.planning import Plan, start_evaluation
from evaluation.running.queueing import go_on_without
from evaluation.subsets import draw_subset
from tests import factories
from tests.evaluation.running.scenes import EXTRACTOR, MODEL, RIGHT, WRONG, calls, model
from tests.evaluation.running.steps import AGENTIC, CLOSED_BOOK, evaluate, failure, finish, scores
from tests.markup import on_one_line
from tests.standins import services as fake
from tests.standins.services import OpenRouter, error, reply, script


def test_an_answer_is_stored_with_its_trace_cost_and_provider(civi, release, llm, exa):
    llm.respond = model(f"See https://www.toronto.ca/fees.\n\n{RIGHT}", searching=True, provider="Vertex")
    assert "6 of 6 right (100.0%), 0 unscored" in civi(*AGENTIC, "--extractor", EXTRACTOR)
    answer = Answer.objects.first()
    trace = unpack(answer.trace.packed)
    assert (answer.searched, answer.served_by, answer.cited) == (True, "Vertex", ["https://www.toronto.ca/fees"])
    assert answer.cost == trace["cost"] == pytest.approx(0.002 + 0.007 + 0.0001)
    assert (trace["extraction"]["model"], trace["extraction"]["output"]) == (EXTRACTOR, "C, H")
    assert Job.objects.get().spent == pytest.approx(6 * answer.cost)


def test_a_model_is_told_the_jurisdiction_but_nothing_of_the_answer_or_its_source(civi, release, llm):
    civi(*CLOSED_BOOK, "--extractor", EXTRACTOR)
    assert sum("Toronto, Ontario, Canada" in request.prompt for request in calls(llm)) == 2
    sent = json.dumps([request.body for request in llm.requests])
    assert not [secret for secret in (factories.QUOTE, "/services/", "Parking permits", "C, H", "CH") if secret in sent]


@pytest.mark.parametrize("outage", [fake.error_in_200(), fake.error_in_choice(RIGHT), error(503), fake.hang_up()])
def test_an_outage_is_retried_and_never_scored_or_stored(civi, release, llm, outage):
    down = release.questions.first().stem
    llm.respond = lambda request: outage if down in request.prompt else reply(RIGHT)
    assert "1 of 6 answers are unscored" in failure(civi, *CLOSED_BOOK)
    assert scores(Run.objects.get()) == [True] * 5
    assert len(calls(llm)) == 5 + AnswerQuestions.max_attempts
    (run,) = json.loads(civi("report", "--format", "json"))["runs"]
    assert (run["scored"], run["unscored"], run["accuracy"]) == (5, 1, 1)


def test_resuming_pays_only_for_what_is_unscored_and_keeps_the_totals(civi, release, llm):
    llm.respond = script(*[reply(RIGHT)] * 4, error(402))
    assert "Add credit" in failure(civi, *CLOSED_BOOK, "--concurrency", 1)
    assert len(calls(llm)) == 5
    llm.respond = model(WRONG)
    assert "4 of 6 right" in civi(*CLOSED_BOOK)
    assert "4 of 6 right" in civi(*CLOSED_BOOK)
    assert len(calls(llm)) == 7
    assert Job.objects.earliest("pk").spent == pytest.approx(0.006)


def test_other_settings_questions_or_repeats_are_other_runs_and_are_really_run(civi, study, release, llm):
    civi(*CLOSED_BOOK)
    civi(*CLOSED_BOOK, "--temperature", "0.0")
    assert Run.objects.count() == 1
    civi(*CLOSED_BOOK, "--repeat", 2)
    civi(*CLOSED_BOOK, "--no-answer-line")
    civi(*CLOSED_BOOK, "--subset", 3)
    factories.make_release(study, per_level=1, name="v2")
    civi(*CLOSED_BOOK)
    assert [run.answers.count() for run in Run.objects.order_by("pk")] == [6, 6, 6, 3, 9]
    assert len(calls(llm)) == 30


@pytest.mark.parametrize("condition", ["agentic", "closed-book", "rag"])
def test_a_setting_makes_another_run_exactly_when_it_changes_what_is_sent(release, llm, exa, condition):
    def respond(request):
        return fake.searches("permit") if request.may_search else reply(RIGHT)

    def sent_with(**changes):
        llm.requests, exa.requests = [], []
        _, (run,) = evaluate(release, conditions=[condition], subset=subset, settings=Settings(**changes))
        return run, [request.body for request in calls(llm) + exa.requests]

    def would_send(changes):
        """What the setting does to an episode, whatever run it is filed under."""
        llm.requests, exa.requests = [], []
        with closing(agent_for(MODEL)) as agent, closing(configured.exa_search()) as search:
            asker = Asker(Run(condition=condition), Settings(**changes), agent, None, search)
            asker.ask(0, Prompted("Canada", "Which?", ("a", "b")), None, Attempt(Meter(), send=None))
        return re.sub(r"t\d{8}", "", str([request.body for request in calls(llm) + exa.requests]))

    llm.respond, subset = respond, draw_subset(release=release, size=1, by=None)
    exa.respond = script(fake.results("https://agency.example/1", "https://agency.example/2"))
    first, _ = sent_with()
    for name in NUMBERS:
        run, sent = sent_with(**{name: 1})
        assert (run != first) == bool(sent) == (would_send({name: 1}) != would_send({})), name
    assert (evaluate(release, conditions=[condition], subset=subset, search="local")[1] == [first]) == (
        condition == "closed-book"
    )


def test_a_search_outage_is_not_an_empty_search_and_repeats_no_earlier_call(civi, release, llm, exa):
    llm.respond, exa.respond = model(searching=True), script(fake.exa_error(500))
    assert "6 of 6 answers are unscored" in failure(civi, *AGENTIC)
    assert not Answer.objects.exists()
    exa.respond = script(fake.results("https://agency.example/"))
    assert "6 of 6 right" in civi(*AGENTIC)
    assert len(calls(llm)) == 12


def test_a_cancelled_jobs_tasks_are_adopted_with_their_progress(release, llm, exa):
    llm.respond, exa.respond = model(searching=True), script(fake.exa_error(402))
    job, _ = evaluate(release, conditions=["agentic"])
    assert job.state == Job.State.PAUSED and calls(llm)
    control.cancel(job=job, by=None)
    exa.respond = script(fake.results("https://agency.example/"))
    later, (run,) = evaluate(release, conditions=["agentic"])
    assert later != job and scores(run) == [True] * 6
    assert len(calls(llm)) == 12


def test_replies_cut_off_or_choosing_nothing_are_counted_on_their_own(civi, release, llm):
    llm.respond = script(reply("Let me think", finish_reason="length"), reply("I cannot help with that."), reply(RIGHT))
    printed = civi(*CLOSED_BOOK)
    assert "4 of 6 right (66.7%), 0 unscored, 1 cut off at the token limit, 1 with no selection, 1 unread" in printed


def test_a_bad_key_pauses_at_once_and_names_the_server_and_the_setting(civi, release, llm):
    llm.key = "another"
    message = failure(civi, *CLOSED_BOOK, "--concurrency", 1)
    assert "127.0.0.1 did not accept the key" in message and "CIVI_LLM_API_KEY" in message
    assert len(calls(llm)) == 1 and Job.objects.get().state == Job.State.PAUSED


def one_bad_model(request):
    return error(400, "vendor/typo is not a valid model ID") if request.body["model"] == "vendor/typo" else reply(RIGHT)


def test_a_bad_model_shows_at_once_and_the_job_goes_on_without_it(release, llm):
    llm.respond = one_bad_model
    job, (good, _) = evaluate(release, [MODEL, "vendor/typo"], concurrency=1)
    assert "cannot serve vendor/typo" in job.message and len(calls(llm)) == 1
    assert AnswerQuestions.panel_context(job)["blamed"] == "vendor/typo"
    go_on_without(job=job, model="vendor/typo", by=None)
    assert finish(job).state == Job.State.FINISHED and not job.tasks.exclude(state=Task.State.DONE).exists()
    assert scores(good) == [True] * 6 and len(calls(llm)) == 6
    llm.respond = model()
    assert scores(evaluate(release, ["vendor/typo"])[1][0]) == [True] * 6


def test_the_command_without_the_bad_model_pays_for_nothing_twice(civi, release, llm):
    llm.respond = one_bad_model
    failure(civi, *CLOSED_BOOK, "--model", "vendor/typo")
    assert "6 of 6 right" in civi(*CLOSED_BOOK)
    assert len(calls(llm)) == 6


@pytest.mark.parametrize("cap", [0.005, 0.03, 0.057])
def test_one_cap_covers_model_search_extractor_and_diagnosis(civi, release, llm, exa, cap):
    llm.respond = model(WRONG, extractor="A", searching=True)
    command = [*AGENTIC, "--extractor", EXTRACTOR, "--diagnose", "--concurrency", 1]

    def charged():
        return 0.001 * len(calls(llm)) + 0.0001 * len(calls(llm, EXTRACTOR)) + 0.007 * len(exa.requests)

    assert "spending cap" in failure(civi, *command, "--max-cost", cap)
    assert cap <= Job.objects.get().spent == pytest.approx(charged()) and charged() < cap + 0.007
    before = charged()
    failure(civi, *command, "--max-cost", cap)
    assert charged() == before
    assert "6 of 6 failures diagnosed" in civi(*command, "--max-cost", 1)
    assert Job.objects.get().spent == pytest.approx(charged()) == pytest.approx(6 * (0.0091 + 0.0011))


@pytest.mark.parametrize("change", [["--diagnose"], ["--retry-control"], ["--model", "vendor/b"], ["--repeat", 2]])
@pytest.mark.parametrize("cap", [0.02, 0.054])
def test_a_command_that_asks_for_more_does_not_count_its_cap_from_zero(civi, release, llm, exa, change, cap):
    llm.respond = model(WRONG, searching=True)
    command = [*AGENTIC, "--concurrency", 1, "--max-cost", cap - 0.0001]
    with suppress(CommandError):
        civi(*command)
    paid = len(calls(llm)), len(exa.requests)
    assert "spent earlier on the same work" in failure(civi, *command, *change)
    assert (len(calls(llm)), len(exa.requests)) == paid and not calls(llm, "vendor/b")


def test_a_cap_counts_only_the_runs_that_are_named_and_in_a_form_only_new_spending(civi, release, llm):
    civi(*CLOSED_BOOK, "--model", "vendor/b")
    assert "counting $0.0060 spent" in failure(
        civi, *CLOSED_BOOK, "--repeat", 2, "--max-cost", 0.0075, "--concurrency", 1
    )
    assert len(calls(llm)) == 8
    plan = Plan(release, [MODEL], ["closed-book"], repeats=2)
    finish(start_evaluation(plan=plan, by=None, max_cost=0.0025, cap_from_now=True, concurrency=1, foreground=True)[0])
    assert len(calls(llm)) == 11


def test_unknown_cost_is_unknown_and_the_cap_is_said_to_miss_it(civi, release, llm, researcher, capsys):
    llm.respond = model(cost=None)
    civi(*CLOSED_BOOK, "--max-cost", 1)
    assert "The spending cap cannot see those calls" in capsys.readouterr().err
    assert set(Answer.objects.values_list("cost", flat=True)) == {None}
    page = on_one_line(factories.client_for(researcher).get(Job.objects.get().get_absolute_url()))
    assert "cannot see 6 calls" in page and "$0.00" not in page


def test_providers_work_side_by_side_each_with_its_own_key(civi, release, llm, settings):
    with OpenRouter(lambda request: reply(RIGHT) | {"openrouter_metadata": None}, key="local-key") as local:
        settings.LLM_PROVIDERS["local"] = {"base_url": local.url, "api_key": "local-key"}
        civi(*CLOSED_BOOK, "--model", "llama3@local")
        assert len(calls(local, "llama3")) == len(calls(llm)) == 6
        assert Answer.objects.filter(run__model="llama3@local").first().served_by == "local (127.0.0.1)"
        local.key = "changed"
        assert "CIVI_LLM_LOCAL_API_KEY" in failure(civi, *CLOSED_BOOK, "--model", "other@local")


def test_a_temperature_is_left_out_where_the_provider_lists_none_and_the_trace_says_so(release, llm):
    llm.models = [*llm.models, {"id": "vendor/fixed", "supported_parameters": ["tools"]}]
    _, runs = evaluate(release, [MODEL, "vendor/fixed"])
    assert calls(llm)[0].body["temperature"] == 0 and "temperature" not in calls(llm, "vendor/fixed")[0].body
    assert [unpack(run.answers.first().trace.packed)["setup"]["temperature_sent"] for run in runs] == [0, None]


def test_every_protocol_flag_reaches_the_request(civi, release, llm, exa, monkeypatch):
    monkeypatch.setattr(configured, "OPENROUTER_HOST", "127.0.0.1")
    llm.respond = model(searching=True)
    flags = "--max-rounds 1 --max-urls 4 --results-per-query 2 --rag-results 7 --excerpt-characters 99 --max-tokens 500"
    flags += " --temperature none --no-answer-line --ask-sources --pin vertex --condition agentic rag"
    civi(*AGENTIC, "--model", "builtin/guesser", *flags.split())
    assert Run.objects.first().settings == vars(Settings(None, 500, 1, 4, 2, 3, 99, False, True, "vertex"))
    assert Run.objects.last().settings["pin"] == ""
    body = next(request.body for request in calls(llm) if request.tool_replies)
    assert (body["max_tokens"], body["tool_choice"], "temperature" in body) == (500, "none", False)
    assert (body["provider"]["order"], body["plugins"]) == (["vertex"], [{"id": "web", "enabled": False}])
    assert {request.body["numResults"] for request in exa.requests} == {2, 7}


def test_the_paper_preset_runs_ten_models_in_three_conditions_with_its_extractor(civi, release, llm, exa):
    llm.respond = lambda request: reply("C, H")
    assert civi("evaluate", "--preset", "paper", "--subset", 1).count("1 of 1 right") == 30
    assert len(calls(llm, "google/gemini-2.5-flash")) == 30
    assert [request.body["contents"]["text"]["maxCharacters"] for request in exa.requests] == [1200]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Name a model"),
        (["--model", " "], "at least one model"),
        (["--model", "builtin/nobody"], "builtin/guesser"),
        (["--model", "vendor/model"], "OPENROUTER_API_KEY"),
        (["--model", "vendor/model:online"], "own engine"),
        (["--model", "builtin/guesser"], "EXA_API_KEY"),
        (["--model", "builtin/guesser", "--extractor", "builtin/guesser"], "cannot be the extractor"),
        (["--model", "builtin/guesser", "--condition", "rag", "--diagnose"], "agentic runs"),
        (["--model", "builtin/guesser", "--temperature", "nan"], "temperature must be"),
        (["--model", "builtin/guesser", "--rag-results", "101"], "from 1 to 100"),
        (["--model", "builtin/guesser", "--repeat", "1000000"], "500 runs"),
        (["--model", "builtin/guesser", "--pin", "vertex"], "OpenRouter"),
        (["--model", "builtin/guesser", "--search", "local", "--concurrency", "999"], "Concurrency"),
    ],
)
def test_a_plan_that_cannot_run_is_refused_and_leaves_nothing(civi, release, arguments, words):
    assert words in failure(civi, "evaluate", "--subset", 2, *arguments)
    assert not Run.objects.exists() and not Job.objects.exists() and not release.subsets.exists()


@pytest.mark.parametrize("flag", ["--estimate", "--test-keys"])
def test_a_command_that_only_looks_draws_no_subset(civi, release, llm, flag):
    assert civi(*CLOSED_BOOK, "--subset", 2, flag)
    assert not release.subsets.exists()


def test_keys_reach_no_page_log_trace_or_export(
    civi, study, release, llm, exa, settings, lead, caplog, capsys, tmp_path
):
    caplog.set_level(logging.INFO)
    keys = ["sk-or-v1-0123456789abcdef0123456789", "exa-0123456789abcdef0123456789"]
    settings.LLM_PROVIDERS["default"]["api_key"], settings.EXA_API_KEY = keys
    questions = [question.stem for question in release.questions.all()]
    llm.models = [{"id": keys[0]}]

    def echo(request):
        key = request.headers["authorization"]
        if questions[0] in request.prompt:
            return error(400, f"Bad header {key}")
        if request.may_search and not request.tool_replies:
            return fake.searches(request.prompt)
        return reply("C" if request.body["model"] == EXTRACTOR else f"You sent {key}. {RIGHT}", provider=key)

    def echo_search(request):
        key = request.headers["x-api-key"]
        if questions[1] in request.body["query"]:
            return fake.exa_error(400, f"Bad key {key}")
        return fake.results(fake.page("https://agency.example/", f"You sent {key}"))

    llm.respond, exa.respond = echo, echo_search
    seen = [failure(civi, *AGENTIC, "--extractor", EXTRACTOR), failure(civi, *AGENTIC, "--test-keys")]
    client, run = factories.client_for(lead), Run.objects.get()
    routes = [("job", Job.objects.get().pk), ("running:run", run.pk), ("running:models",), ("audit",)]
    routes.append(("running:audit-reply", run.answers.first().pk))
    seen += [client.get(study.url(*route)).text for route in routes]
    civi("export", "answers", "--output", tmp_path / "answers.jsonl")
    seen += [(tmp_path / "answers.jsonl").read_text(), caplog.text, *capsys.readouterr()]
    seen += [list(table.objects.values()) for table in (Answer, Extraction, Job, Task, AuditEvent)]
    packed = [*Trace.objects.values_list("packed", flat=True), *Task.objects.values_list("progress", flat=True)]
    everything = str(seen + [unpack(value) for value in packed if value])
    assert all(echoed in everything for echoed in ("Bad header Bearer [key]", "Bad key [key]", "You sent [key]"))
    assert not [key for key in keys if key in everything]


def test_a_batch_of_any_size_takes_the_same_few_queries(release, llm, django_assert_num_queries):
    job, _ = start_evaluation(plan=Plan(release, [MODEL, "vendor/b"], ["closed-book"]), by=None, foreground=True)
    handler, tasks = AnswerQuestions(job), list(job.tasks.order_by("pk"))
    handler.prepare(tasks[:2])
    for batch in (tasks[:1], tasks[1:]):
        with django_assert_num_queries(3):
            results = [work(Attempt(Meter(), send=None)) for work in handler.prepare(batch)]
            handler.save(list(zip(batch, results, strict=True)))
    handler.close()
    assert Answer.objects.count() == 12
