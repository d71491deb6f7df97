import itertools
import json
from dataclasses import asdict

import pytest

from civi.errors import ItemFault, TransientFault
from evaluation.agent import prompts
from evaluation.agent.episode import CONDITIONS, run_episode
from evaluation.agent.prompts import Prompted
from evaluation.agent.settings import PAPER, Settings
from tests.standins import services as fake
from tests.standins.services import page, reply, results, script, searches, tool_call

STEM = "What does a dog licence cost?"
QUESTION = Prompted("City of Northam, Westland, Exampleland", STEM, tuple(f"${n}0" for n in range(1, 9)))


@pytest.fixture
def spent():
    return []


@pytest.fixture
def run(chat, search, spent):
    def run(condition="agentic", **changes):
        arguments = {
            "question": QUESTION,
            "model": "vendor/model",
            "settings": Settings(),
            "source": "A licence costs $30.",
            "progress": {},
            "before_call": lambda: None,
            "spend": spent.append,
        }
        return run_episode(condition=condition, chat=chat, search=search, **arguments | changes)

    return run


def urls(*numbers):
    return [f"https://town.example/{number}" for number in numbers]


def test_a_search_is_logged_with_what_was_shown_and_everything_adds_up(run, llm, exa, spent):
    llm.respond = script(searches("dog fee"), reply("Answer: C", provider="Other", cited=urls(1)))
    exa.respond = script(results(page(*urls(1), "x" * 5000, "Dogs")))
    episode = run()
    assert (episode.reply, episode.searched, episode.cut_off) == ("Answer: C", True, False)
    assert episode.retrieved == episode.annotations == urls(1)
    (found,) = episode.searches
    assert (found["round"], found["query"]) == (1, "dog fee")
    assert found["results"] == [{"url": urls(1)[0], "title": "Dogs", "excerpt": "x" * 4000}]
    assert llm.requests[1].tool_replies[0].count("xxxx") == 1000
    assert episode.messages[:-1] == llm.requests[1].body["messages"]
    assert spent == [0.001, 0.007, 0.001]
    assert (episode.prompt_tokens, episode.completion_tokens, episode.cost) == (200, 20, pytest.approx(0.009))
    assert episode.served_by == "Stand-in, Other"
    assert json.loads(json.dumps(episode.trace())) == episode.trace()


def test_a_model_may_answer_without_searching(run, llm, exa):
    episode = run()
    assert (episode.searched, episode.retrieved, exa.requests) == (False, [], [])
    assert llm.requests[0].body["tool_choice"] == "auto"


def test_all_conditions_share_one_wording_that_never_mentions_searching(run, llm):
    for condition in CONDITIONS:
        run(condition)
    agentic, closed, rag, injection = (request.prompt for request in llm.requests)
    assert agentic == closed
    assert rag.endswith(closed) and "Some text." in rag
    assert injection.endswith(closed) and "A licence costs $30." in injection
    assert all(part in closed for part in (QUESTION.jurisdiction, STEM, "A. $10", "H. $80", "Answer:"))
    assert not any(word in closed.lower() for word in ("search", "source", "costs $30"))
    assert ["tools" in request.body for request in llm.requests] == [True, False, False, False]


def test_settings_reach_the_request(run, llm, exa):
    run("rag", settings=Settings(**json.loads(json.dumps(asdict(PAPER)))))
    run(settings=Settings(temperature=None, max_tokens=99, ask_sources=True, pin="vertex"))
    paper, own = llm.requests
    assert (paper.body["temperature"], paper.body["max_tokens"]) == (0, 8192)
    assert "Answer:" not in paper.prompt and "source" not in paper.prompt
    assert exa.requests[0].body == {"query": STEM, "numResults": 3, "contents": {"text": {"maxCharacters": 1200}}}
    assert "temperature" not in own.body and "each source" in own.prompt
    assert (own.body["max_tokens"], own.body["provider"]["order"]) == (99, ["vertex"])


def test_rag_retrieves_but_does_not_count_as_searching(run, exa):
    exa.respond = script(results(*urls(1, 2, 3, 4)))
    episode = run("rag")
    assert (episode.searched, episode.retrieved) == (False, urls(1, 2, 3))


def test_the_source_is_injected_whole_and_never_empty(run, llm):
    run("injection", source="word " * 50_000)
    assert "word " * 50_000 in llm.requests[0].prompt
    with pytest.raises(ItemFault, match="snapshot"):
        run("injection", source=" ")


def test_after_three_rounds_the_model_is_made_to_answer(run, llm):
    llm.respond = lambda request: searches("a", "b") if request.may_search else reply()
    episode = run()
    assert [request.body["tool_choice"] for request in llm.requests] == ["auto", "auto", "auto", "none"]
    assert [found["round"] for found in episode.searches] == [1, 1, 2, 2, 3, 3]
    assert [prompts.BUDGET_SPENT in text for text in llm.requests[-1].tool_replies] == [False] * 5 + [True]


def test_ten_distinct_pages_end_the_searching_and_repeats_cost_nothing(run, llm, exa):
    respelt = "http://www.town.example/1/?utm_source=x"
    llm.respond = script(searches("a", "b", "c", "d"), reply())
    exa.respond = script(
        results(*urls(1, 2, 3, 4, 5)), results(respelt, *urls(2, 6, 7, 8)), results(*urls(9, 10, 11, 3, 12))
    )
    episode = run()
    assert episode.retrieved == urls(*range(1, 11))
    assert [request.body["numResults"] for request in exa.requests] == [5, 5, 5]
    assert [result["url"] for result in episode.searches[2]["results"]] == urls(9, 10, 3)
    assert episode.searches[2]["withheld"] == urls(11, 12)
    last = llm.requests[1]
    assert last.body["tool_choice"] == "none"
    assert last.tool_replies[3].startswith(prompts.NOT_SENT)
    assert urls(11)[0] not in json.dumps(last.body)


def test_a_server_that_ignores_tool_choice_loses_the_tool(run, llm, exa):
    llm.respond = lambda request: searches("a") if "tools" in request.body else reply("Answer: D")
    assert run().reply == "Answer: D"
    assert [request.body.get("tool_choice") for request in llm.requests] == ["auto", "auto", "auto", "none", None]
    assert len(exa.requests) == 3


@pytest.mark.parametrize(("condition", "calls", "sent"), [("agentic", 5, 3), ("closed-book", 1, 0)])
def test_a_model_that_only_ever_calls_tools_ends_without_a_reply(run, llm, exa, condition, calls, sent):
    llm.respond = lambda request: searches("a")
    assert run(condition).reply == ""
    assert (len(llm.requests), len(exa.requests)) == (calls, sent)


def test_reasoning_details_go_back_unchanged(run, llm):
    details = [{"type": "reasoning.encrypted", "data": "c2ln=="}, {"type": "reasoning.text", "text": " é\n", "x": None}]
    first = searches(tool_call("a") | {"extra_content": {"signature": "s"}}, reasoning_details=details)
    llm.respond = script(first, reply())
    run()
    assert llm.requests[1].body["messages"][1] == first["choices"][0]["message"]


@pytest.mark.parametrize("arguments", ['{"query": "cut of', "", "[]", '{"q": "a"}', '{"query": 3}', '{"query": " "}'])
def test_malformed_arguments_get_an_error_and_do_not_poison_the_next_request(run, llm, exa, arguments):
    call = tool_call(arguments=arguments)
    llm.respond = script(searches(call), reply())
    episode = run()
    assert llm.requests[1].body["messages"][1]["tool_calls"][0]["function"]["arguments"] == "{}"
    assert llm.requests[1].tool_replies == [prompts.BAD_ARGUMENTS]
    assert episode.calls[0]["malformed"] == [call]
    assert (episode.searched, exa.requests) == (False, [])


def test_odd_tool_calls_each_get_a_reply(run, llm, exa):
    calls = [
        tool_call("a", id=""),
        tool_call("b\x00", id="same"),
        tool_call(arguments={"query": "c"}, id="same"),
        tool_call("d", name="browse"),
        None,
    ]
    llm.respond = script(searches(*calls), reply())
    run()
    assert [request.body["query"] for request in exa.requests] == ["a", "b", "c"]
    assert llm.requests[1].tool_replies[3:] == [prompts.UNKNOWN_TOOL] * 2


def test_a_search_that_finds_nothing_says_so_but_an_outage_does_not(run, llm, exa):
    llm.respond = lambda request: reply() if request.tool_replies else searches("a")
    exa.respond = script(results(), fake.exa_error(503))
    assert run().searched
    assert llm.requests[1].tool_replies == [prompts.NO_RESULTS]
    with pytest.raises(TransientFault):
        run()
    assert len(llm.requests) == 3


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("outage", [fake.error_in_200(), fake.error_in_choice("Answer: A")])
def test_an_error_inside_a_200_is_never_an_answer(run, llm, condition, outage):
    llm.respond, progress = script(outage, reply("Answer: C")), {}
    with pytest.raises(TransientFault):
        run(condition, progress=progress)
    assert run(condition, progress=progress).reply == "Answer: C"


def test_a_reply_that_ran_out_of_tokens_is_marked(run, llm):
    llm.respond = script(reply(None, finish_reason="length"))
    episode = run()
    assert (episode.reply, episode.cut_off) == ("", True)


def test_one_unknown_cost_makes_the_total_unknown(run, exa, spent):
    exa.respond = script(results(*urls(1), cost=None))
    assert (run("rag").cost, spent) == (None, [None, 0.001])


def test_a_charged_fault_is_spent_once_and_stays_in_the_total(run, llm, spent):
    llm.respond, progress = script(fake.error_in_choice(cost=0.5), reply(cost=0.25)), {}
    with pytest.raises(TransientFault) as caught:
        run(progress=progress)
    assert caught.value.cost is None
    assert (run(progress=progress).cost, spent) == (0.75, [0.5, 0.25])


def test_a_repeat_is_really_run_again(run, llm):
    llm.respond = script(reply("Answer: A"), reply("Answer: B"))
    assert [run().reply, run().reply] == ["Answer: A", "Answer: B"]


@pytest.mark.parametrize(
    "change", [{"settings": PAPER}, {"model": "other"}, {"question": Prompted("Elsewhere", STEM, QUESTION.options)}]
)
def test_progress_cannot_be_resumed_with_other_settings(run, change):
    progress = {}
    run(progress=progress)
    with pytest.raises(ItemFault, match="Start a new run"):
        run(progress=progress, **change)


def without_times(value):
    if isinstance(value, dict):
        return {name: without_times(item) for name, item in value.items() if name != "seconds"}
    return [without_times(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("cause", ["outage", "before_call", "spend"])
@pytest.mark.parametrize(("condition", "paid_calls"), [("agentic", 7), ("rag", 2)])
def test_stopping_at_every_call_repeats_none_and_changes_nothing(run, llm, exa, spent, condition, paid_calls, cause):
    first, second = searches("a", tool_call(arguments="{"), "b", "c"), searches("d")

    def model(request):
        return {0: first, 4: second}.get(len(request.tool_replies), reply()) if request.may_search else reply()

    def engine(request):
        return results(*urls(request.body["query"][0], "shared"))

    llm.respond, exa.respond = model, engine
    expected, expected_spending = run(condition).trace(), spent.copy()
    for record in (spent, llm.requests, exa.requests):
        record.clear()
    failing = itertools.cycle([True, False])

    def before_call():
        if cause == "before_call" and next(failing):
            raise TransientFault("Paused")

    def spend(cost):
        spent.append(cost)
        if cause == "spend":
            raise TransientFault("Over the cap")

    if cause == "outage":
        llm.respond = lambda request: fake.error(503) if next(failing) else model(request)
        exa.respond = lambda request: fake.exa_error(503) if next(failing) else engine(request)
    progress = {}
    for _ in range(paid_calls):
        with pytest.raises(TransientFault):
            run(condition, progress=progress, before_call=before_call, spend=spend)
        progress = json.loads(json.dumps(progress, sort_keys=True))
    episode = run(condition, progress=progress, before_call=before_call, spend=spend)
    assert without_times(episode.trace()) == without_times(expected)
    assert spent == expected_spending
    assert len(llm.requests) + len(exa.requests) == paid_calls * (2 if cause == "outage" else 1)
