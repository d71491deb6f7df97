import gzip
import json
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from civi.clients.llm import ChatClient, ModelInfo, Provider, check_model
from civi.errors import HaltingFault, ItemFault, Refused, ServiceFault, TransientFault
from tests.standins import services as fake
from tests.standins.services import OpenRouter, Response, error, reply, script

KEY = "sk-or-test-0123456789abcdefghij"
REQUEST = {"model": "vendor/model", "messages": [{"role": "user", "content": "Hello"}]}


@pytest.fixture
def server():
    with OpenRouter(key=KEY) as server:
        yield server


def client(server, *, key=KEY, openrouter=True, **keywords):
    return closing(ChatClient(Provider("Router", server.url, key, openrouter), **keywords))


def complete(server, response, request=REQUEST, **keywords):
    server.respond = script(response)
    with client(server, **keywords) as chat:
        return chat.complete(request)


def test_a_completion_keeps_the_whole_message_and_what_it_cost(server):
    body = reply("Answer: B", cost=0.25, provider="Vertex", cited=["https://a.example/"], reasoning_details=[{"x": 1}])
    completion = complete(server, body)
    assert completion.message == body["choices"][0]["message"]
    assert (completion.text, completion.finish_reason, completion.served_by) == ("Answer: B", "stop", "Vertex")
    assert (completion.prompt_tokens, completion.completion_tokens, completion.cost) == (100, 10, 0.25)
    assert completion.cited == ["https://a.example/"]


@pytest.mark.parametrize("usage", [None, {}, {"cost": "n/a", "prompt_tokens": -1}, {"cost": float("nan")}, []])
def test_usage_that_is_missing_or_senseless_is_unknown_not_zero(server, usage):
    completion = complete(server, reply() | {"usage": usage})
    assert (completion.cost, completion.prompt_tokens, completion.completion_tokens) == (None, None, None)


def test_openrouter_gets_its_web_search_and_cache_switched_off_and_the_pin(server):
    complete(server, reply(), REQUEST | {"pin": "deepinfra", "temperature": 0})
    (sent,) = server.requests
    assert sent.body == REQUEST | {
        "temperature": 0,
        "plugins": [{"id": "web", "enabled": False}],
        "provider": {"order": ["deepinfra"], "allow_fallbacks": False},
    }
    assert (sent.headers["x-openrouter-cache"], sent.headers["x-openrouter-metadata"]) == ("false", "enabled")


def test_other_servers_get_only_standard_fields_and_nothing_from_the_environment(server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "private")
    server.key = None
    body = reply() | {"openrouter_metadata": None}
    completion = complete(server, body, REQUEST | {"pin": "x", "temperature": None}, openrouter=False, key="")
    (sent,) = server.requests
    assert sent.body == REQUEST
    assert "private" not in str(sent.headers)
    assert "openrouter" not in str(sent.headers)
    assert completion.served_by == "Router"


@pytest.mark.parametrize("model", ["vendor/model:online", "vendor/model:ONLINE:nitro"])
def test_a_model_with_its_own_search_is_refused_unsent(server, model):
    with pytest.raises(Refused, match="without “:online”"):
        check_model(model)
    with pytest.raises(HaltingFault):
        complete(server, reply(), REQUEST | {"model": model}, openrouter=False)
    assert server.requests == []


@pytest.mark.parametrize(
    ("response", "kind", "words"),
    [
        (error(400, "Bad image"), ItemFault, "Bad image"),
        (error(400, metadata={"error_type": "context_length_exceeded"}), ItemFault, "too long"),
        (error(400, metadata={"error_type": "content_policy_violation"}), ItemFault, "content filter"),
        (error(400, "vendor/model is not a valid model ID"), HaltingFault, "Check the model’s name"),
        (error(400, metadata={"raw": "Unsupported parameter: temperature"}), HaltingFault, "Change that setting"),
        (error(400, '"auto" tool choice requires --enable-auto-tool-choice'), HaltingFault, "Change that setting"),
        (error(401), HaltingFault, "Set a valid key"),
        (error(402), HaltingFault, "Add credit"),
        (error(403, metadata={"reasons": ["x"], "flagged_input": "y"}), ItemFault, "content filter"),
        (error(403, "Not available in your region"), HaltingFault, "permissions"),
        (error(404, "No endpoints found"), HaltingFault, "cannot serve vendor/model"),
        (error(404, availability={"retryable": True}), TransientFault, "for now"),
        (error(503, availability={"retryable": False}), HaltingFault, "cannot serve"),
        (error(429, type="insufficient_quota"), HaltingFault, "Add credit"),
        *[(error(status), TransientFault, f"HTTP {status}") for status in (408, 409, 500, 502, 503, 504)],
        (Response({"error": "model 'x' not found"}, 404), HaltingFault, "model 'x' not found"),
        (Response(b"", 308, {"Location": "/v1/elsewhere"}), HaltingFault, "base URL"),
        (fake.html(502), TransientFault, "HTTP 502"),
        (fake.error_in_200(502), TransientFault, "Provider returned error"),
        (fake.error_in_200(402), HaltingFault, "Add credit"),
        ({"error": "Overloaded"}, TransientFault, "Overloaded"),
        (fake.error_in_choice("Answer: A"), TransientFault, "Provider disconnected"),
        (reply("Answer: A", finish_reason="error"), TransientFault, "failed to answer"),
        (fake.no_choices(), TransientFault, "empty reply"),
        (reply(None), TransientFault, "empty reply"),
        (reply(" \n", reasoning="Thinking"), TransientFault, "empty reply"),
        (reply(None, finish_reason="tool_calls", tool_calls=[]), TransientFault, "empty reply"),
        ({"choices": ["text"]}, TransientFault, "empty reply"),
        (fake.html(), TransientFault, "not JSON"),
        (fake.broken_json(), TransientFault, "not JSON"),
        (Response(b"\n\n"), TransientFault, "not JSON"),
        (Response(b"[]"), TransientFault, "not JSON"),
        (fake.hang_up(), TransientFault, "connection"),
        (Response(reply(), cut_after=150), TransientFault, "connection"),
        (Response(b"not gzip", headers={"Content-Encoding": "gzip"}), TransientFault, "connection"),
    ],
)
def test_each_failure_is_a_fault_of_the_right_reach_and_is_sent_once(server, response, kind, words):
    with pytest.raises(kind, match=words):
        complete(server, response)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("response", "wait", "throttled"),
    [
        (error(429, retry_after=600), 600, True),
        (error(429, retry_after="Mon, 01 Jan 2001 00:00:00 GMT"), 0, True),
        (error(429, retry_after="soon"), None, True),
        (Response(b"", 429, {"retry-after-ms": 1500, "Retry-After": 9}), 1.5, True),
        (fake.error_in_200(429), None, True),
        (error(503, availability={"retryable": True, "retry_after": 7}), 7, False),
    ],
)
def test_a_wait_that_the_provider_asks_for_is_passed_on(server, response, wait, throttled):
    with pytest.raises(TransientFault) as caught:
        complete(server, response)
    assert (caught.value.retry_after, caught.value.throttled) == (wait, throttled)


@pytest.mark.parametrize(
    ("response", "cost"),
    [
        (fake.error_in_choice(cost=0.5), 0.5),
        (reply("", cost=0.5), 0.5),
        (fake.error_in_200() | {"usage": {"cost": 0.5}}, 0.5),
        (error(500), None),
    ],
)
def test_a_fault_tells_what_it_was_charged(server, response, cost):
    with pytest.raises(TransientFault) as caught:
        complete(server, response)
    assert caught.value.cost == cost


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (reply(None, finish_reason="length"), ""),
        (reply(None, finish_reason="content_filter"), ""),
        (reply(None, refusal="I cannot help."), "I cannot help."),
        (reply([{"type": "thinking", "text": "B?"}, {"type": "text", "text": "Answer: A"}]), "Answer: A"),
        (reply("Answer: A", finish_reason=None), "Answer: A"),
        (reply("a\x00b\ud800c 🙂"), "ab\ufffdc 🙂"),
        (Response(gzip.compress(json.dumps(reply("Zipped")).encode()), headers={"Content-Encoding": "gzip"}), "Zipped"),
        (Response(reply("Late"), drips=3, drip_seconds=0.001), "Late"),
    ],
)
def test_the_models_own_outcomes_are_completions(server, body, text):
    assert complete(server, body).text == text


@pytest.mark.parametrize(
    "response",
    [error(401, f"Wrong key {KEY}"), Response(f"{'x' * 290}{KEY}".encode(), 500), fake.error_in_200(400, KEY)],
)
def test_the_key_is_in_no_fault_even_when_the_server_echoes_it(server, response):
    with pytest.raises(ServiceFault) as caught:
        complete(server, response)
    assert KEY[:9] not in "".join(traceback.format_exception(caught.value))


def test_the_key_is_in_no_repr_or_reply(server):
    assert KEY not in repr(Provider("Router", server.url, KEY))
    assert KEY not in repr(complete(server, reply(f"You sent {KEY}")))


def test_a_pasted_key_is_trimmed_and_a_malformed_key_or_address_is_named(server):
    assert complete(server, reply("Fine"), key=f" {KEY}\n").text == "Fine"
    with pytest.raises(HaltingFault, match="Copy it again"):
        client(server, key="sk-…abc")
    with pytest.raises(HaltingFault, match="must start with http"):
        ChatClient(Provider("Local", server.url.removeprefix("http://")))


@pytest.mark.parametrize(
    "response",
    [
        fake.slow(reply(), 30),
        fake.dripped(reply(), 30),
        # Neither the drips nor the silence after them outlasts the deadline alone.
        Response(reply(), drips=2, drip_seconds=0.1, stall=0.17),
    ],
)
def test_the_deadline_covers_the_whole_call(server, response):
    with client(server, deadline=0.3) as chat:
        server.respond = script(response, reply("Next"))
        with pytest.raises(TransientFault, match="in time"):
            chat.complete(REQUEST)
        assert chat.complete(REQUEST).text == "Next"


def test_threads_get_their_own_replies_over_kept_connections(server):
    server.respond = lambda request: reply(request.prompt)
    asked = [str(number) for number in range(256)]
    with client(server) as chat, ThreadPoolExecutor(64) as pool:
        replies = pool.map(lambda n: chat.complete(REQUEST | {"messages": [{"role": "user", "content": n}]}), asked)
        assert [completion.text for completion in replies] == asked
    assert server.connections <= 64


def test_the_catalogue_gives_prices_where_there_are_any(server):
    server.models = [*server.models, {"id": "local"}, {"id": "auto", "pricing": {"prompt": "-1", "completion": "0"}}]
    with client(server) as chat:
        priced, local, routed = chat.models()
    assert (priced.id, priced.prompt_price, priced.completion_price) == ("vendor/model", 1e-6, 4e-6)
    assert "tools" in priced.supported_parameters
    assert (local, routed) == (ModelInfo("local", None, None, None), ModelInfo("auto", None, 0.0, None))
