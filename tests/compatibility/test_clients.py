"""The clients' and the agent's released names, and work that a release left half done."""

import json
from contextlib import closing
from importlib import import_module

import httpx
import pytest

from civi.clients.fetch_faults import FetchFailed
from civi.clients.llm import ChatClient, Provider
from civi.clients.search import ExaSearch
from evaluation.agent.episode import run_episode
from evaluation.agent.prompts import Prompted
from evaluation.agent.settings import Settings
from tests.standins.services import searches, tool_call
from tests.standins.web import Site

# Written by 0.1, which was stopped between the two searches of a turn.
PROGRESS = (
    '{"fingerprint": "fe05152242a54474e89810e76af024ac39553ee150e49c30bae0831474c42768", "messages": '
    '[{"role": "user", "content": "Jurisdiction: Canada\\n\\nQuestion: Which?\\n\\nOptions:\\nA. a\\nB. b\\n\\nThis '
    "is a resident's question about government in the jurisdiction named above. One option or several may be "
    'correct. Say which, by letter: every correct option and no other. Make your last line \\"Answer:\\" '
    'followed by the letters you chose, separated by commas."}, {"role": "assistant", "content": null, '
    '"tool_calls": [{"id": "t00000000", "type": "function", "function": {"name": "search_web", "arguments": '
    '"{\\"query\\": \\"one\\"}"}}, {"id": "t00000001", "type": "function", "function": {"name": "search_web", '
    '"arguments": "{\\"query\\": \\"two\\"}"}}]}, {"role": "tool", "tool_call_id": "t00000000", "content": '
    '"<page>\\nURL: https://agency.example/page\\nTitle: A page\\n\\nSome text.\\n</page>"}], "calls": '
    '[{"prompt_tokens": 100, "completion_tokens": 10, "cost": 0.001, "seconds": 0.009935030000178813, '
    '"served_by": "Stand-in", "finish_reason": "tool_calls", "tool_choice": "auto", "cited": [], "malformed":'
    ' []}], "searches": [{"round": 1, "tool_call_id": "t00000000", "query": "one", "results": [{"url": '
    '"https://agency.example/page", "title": "A page", "excerpt": "Some text."}], "withheld": [], "cost": '
    '0.007, "seconds": 0.003684249999878375}], "retrieved": ["https://agency.example/page"], "faults": []}'
)


def test_progress_from_the_release_resumes_without_repeating_a_call(llm, exa):
    with closing(ChatClient(Provider("Router", llm.url))) as chat, closing(ExaSearch("key", exa.url)) as search:
        episode = run_episode(
            question=Prompted("Canada", "Which?", ("a", "b")),
            condition="agentic",
            model="m",
            settings=Settings(),
            chat=chat,
            search=search,
            progress=json.loads(PROGRESS),
            before_call=lambda: None,
            spend=lambda cost: None,
        )
    assert ([request.body["query"] for request in exa.requests], len(llm.requests)) == (["two"], 1)
    assert (episode.reply, len(episode.searches), round(episode.trace()["cost"], 6)) == ("Answer: A", 2, 0.016)


def test_search_calls_are_read_and_repaired_as_they_were():
    old = import_module("evaluation.agent.tool_calls")
    assert [old.query_in(text) for text in ('{"query": " a "}', '{"q": "a"}', "{", None)] == ["a", "", "", ""]
    good, bad = tool_call("a"), tool_call(arguments='{"q": "a"}')
    message, changed = old.replayable(searches(good, bad)["choices"][0]["message"], turn=0)
    assert (message["tool_calls"][0], message["tool_calls"][1]["function"]["arguments"], changed) == (good, "{}", [bad])


def test_an_exchange_still_fetches_within_its_guards():
    def exchange(site, **limits):
        with httpx.HTTPTransport() as transport:
            request = httpx.Request("GET", site.url("/page"))
            return import_module("civi.clients.exchange").Exchange(transport, request, **limits).run(10)

    with Site({"/page": "Fees"}) as site:
        assert exchange(site, exempt=True, max_bytes=4)[1] == b"Fees"
        with pytest.raises(FetchFailed, match="larger"):
            exchange(site, exempt=True, max_bytes=3)
        with pytest.raises(FetchFailed, match="private"):
            exchange(site, exempt=False, max_bytes=4)
