"""What particular services send: fees, budgets, rejected parameters, truncation and endless replies."""

from contextlib import closing

import pytest

from civi.clients.llm import ChatClient, Provider
from civi.errors import Cause, HaltingFault, ItemFault, ServiceFault, TransientFault
from tests.standins import services as fake
from tests.standins.services import error, reply, script

REQUEST = {"model": "m", "messages": [{"role": "user", "content": "Hello"}], "max_tokens": 8192, "temperature": 0}


@pytest.fixture
def chat(llm):
    with closing(ChatClient(Provider("Router", llm.url))) as chat:
        yield chat


@pytest.mark.parametrize(("upstream", "is_byok", "cost"), [(1.0, True, 1.05), (0.05, False, 0.05), (None, True, None)])
def test_with_ones_own_key_the_providers_charge_is_added_to_the_fee(llm, chat, upstream, is_byok, cost):
    llm.respond = script(*(fake.own_key(reply(text), fee=0.05, upstream=upstream, is_byok=is_byok) for text in "A "))
    assert chat.complete(REQUEST).cost == cost
    with pytest.raises(TransientFault) as caught:
        chat.complete(REQUEST)
    assert caught.value.cost == cost


def test_a_full_in_flight_budget_slows_the_job_and_does_not_stop_it(llm, chat):
    llm.respond = script(fake.in_flight_budget(7))
    with pytest.raises(TransientFault) as caught:
        chat.complete(REQUEST)
    assert (caught.value.throttled, caught.value.retry_after) == (True, 7)


def test_rejected_parameters_are_adapted_once_for_each_model(llm, chat):
    llm.respond = fake.reasoning_model(lambda request: reply())
    first, second = chat.complete(REQUEST), chat.complete(REQUEST)
    assert first.adapted == second.adapted == {"max_tokens": "max_completion_tokens", "temperature": None}
    assert len(llm.requests) == 4
    assert llm.requests[-1].body == {"model": "m", "messages": REQUEST["messages"], "max_completion_tokens": 8192}
    llm.respond = script(reply())
    assert chat.complete(REQUEST | {"model": "other"}).adapted == {}


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("temperature", "`temperature` is deprecated for this model."),
        ("temperature", "invalid temperature: only 1 is allowed for this model"),
        ("reasoning_effort", "Unrecognized request argument supplied: reasoning_effort"),
    ],
)
def test_a_parameter_named_only_in_words_is_left_out_but_not_for_ever(llm, chat, name, words):
    llm.respond = script(error(400, metadata={"raw": words}))
    with pytest.raises(HaltingFault):
        chat.complete(REQUEST | {"reasoning_effort": "high"})
    assert [name in request.body for request in llm.requests] == [True, False]


@pytest.mark.parametrize(
    ("response", "kind", "cause", "words"),
    [
        (fake.vllm_overflow(4096), HaltingFault, Cause.UNSUPPORTED_SETTING, "lower --max-tokens"),
        (fake.vllm_overflow(16384, prompt=9000), ItemFault, Cause.CONTEXT_OVERFLOW, "lower --max-tokens"),
        (
            error(
                400, "'max_completion_tokens' is too large: 8192. This model's maximum context length is 8192 tokens"
            ),
            *(HaltingFault, Cause.UNSUPPORTED_SETTING, "lower --max-tokens"),
        ),
        (error(400, "max_tokens: 8192 > 4096"), HaltingFault, Cause.UNSUPPORTED_SETTING, "lower --max-tokens"),
        (error(400, "input and `max_tokens` exceed context limit"), ItemFault, Cause.CONTEXT_OVERFLOW, "lower"),
        (error(400, "The prompt is too long"), ItemFault, Cause.CONTEXT_OVERFLOW, "less text"),
        (error(400, code="content_filter"), ItemFault, Cause.CONTENT_FILTER, "filter"),
        (error(400, "Input data may contain inappropriate content."), ItemFault, Cause.CONTENT_FILTER, "filter"),
        (error(200, "PROHIBITED_CONTENT"), ItemFault, Cause.CONTENT_FILTER, "filter"),
        (fake.filtered("Answer: A"), ItemFault, Cause.CONTENT_FILTER, "filter"),
        (error(410, "Retired"), HaltingFault, Cause.MODEL_UNAVAILABLE, "cannot serve m"),
        (error(403, metadata={"limit_source": "openrouter_key_limit"}), HaltingFault, None, "spending limit"),
        (fake.endless(), ItemFault, Cause.REPLY_TOO_LARGE, "limit of 8 MB"),
        (fake.endless(compressed=True), ItemFault, Cause.REPLY_TOO_LARGE, "limit of 8 MB"),
    ],
)
def test_a_fault_has_a_cause_for_code_and_a_remedy_for_people(llm, chat, response, kind, cause, words):
    llm.respond = script(response, reply("Next"))
    with pytest.raises(ServiceFault, match=words) as caught:
        chat.complete(REQUEST).unfiltered()
    assert (type(caught.value), caught.value.cause, chat.complete(REQUEST).text) == (kind, cause, "Next")


@pytest.mark.parametrize(
    ("text", "counted", "truncated"),
    [
        ("The permit costs fifty dollars a year. " * 450, 2050, True),
        ("The permit costs fifty dollars a year. " * 450, 3600, False),
        ("许可证每年收费五十元。" * 800, 2050, True),
        ("许可证每年收费五十元。" * 800, 4800, False),
        ("a" + " " * 50_000, 400, False),
        ("word " * 5000, 0, False),
    ],
    ids=range(6),
)
def test_far_fewer_prompt_tokens_than_were_sent_are_marked_and_logged_once(llm, chat, caplog, text, counted, truncated):
    llm.respond = script(fake.with_usage(reply(), prompt_tokens=counted))
    request = REQUEST | {"messages": [{"role": "user", "content": text}]}
    assert [chat.complete(request).prompt_truncated for _ in range(2)] == [truncated] * 2
    assert caplog.text.count("OLLAMA_CONTEXT_LENGTH") == truncated
