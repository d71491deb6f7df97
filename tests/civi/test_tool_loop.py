import json
from contextlib import closing

import pytest

from civi.clients.llm import ChatClient, Provider
from civi.clients.spending import CallbackAccount
from civi.errors import TransientFault
from civi.tool_loop import Tool, ToolLoop, ToolResult
from tests.standins.services import error_in_choice, reply, script, searches, tool_call

IMAGE = "data:image/png;base64,AAAA"


def bash(command):
    return tool_call(name="bash", arguments=json.dumps({"command": command}))


def bare(name, arguments="{}"):
    return tool_call(name=name, arguments=arguments)


@pytest.fixture
def ran():
    return []


@pytest.fixture
def make(llm, ran):
    def run_bash(call):
        ran.append(call.arguments)
        return ToolResult(f"Ran {call.arguments.get('command')}")

    tools = [
        Tool("bash", "Runs a command.", {"type": "object"}, run_bash),
        Tool("look", "Shows an image.", {"type": "object"}, lambda call: ToolResult("A scan", images=[IMAGE])),
        Tool("finalize", "Hands in.", {"type": "object"}, lambda call: ToolResult("Received", final=True)),
    ]
    with closing(ChatClient(Provider("Router", llm.url))) as chat:

        def make(kind=ToolLoop, messages=({"role": "user", "content": "Go"},), **more):
            return kind(chat=chat, parameters={"model": "m"}, messages=list(messages), tools=tools, **more)

        yield make


def test_any_tools_arguments_reach_it_and_are_sent_back_unchanged(make, llm, ran):
    first = searches(bash("ls"), bare("bash", '{"command": "cut'), bare("nothing"))
    llm.respond = script(first, reply("Done"))
    assert make().run() == "finished"
    assert ran == [{"command": "ls"}, {}]
    sent = llm.requests[1]
    replayed = [call["function"]["arguments"] for call in sent.body["messages"][1]["tool_calls"]]
    assert replayed == ['{"command": "ls"}', "{}", "{}"]
    assert sent.tool_replies[2] == "Error: there is no such tool. The tools are: bash, look, finalize."
    assert [tool["function"]["name"] for tool in sent.body["tools"]] == ["bash", "look", "finalize"]


def test_a_final_result_ends_the_loop_before_the_turns_other_calls(make, llm, ran):
    llm.respond = script(searches(bash("one"), bare("finalize"), bash("two")))
    assert make().run() == "final-tool"
    assert (ran, len(llm.requests)) == ([{"command": "one"}], 1)


def test_no_call_starts_after_the_time_limit(make, llm, ran, monkeypatch):
    monkeypatch.setattr("civi.tool_loop.time", type("Clock", (), {"monotonic": lambda: 10 * len(ran)}))
    llm.respond = lambda request: searches(bash("a"), bash("b"))
    assert make().run(seconds=25) == "out-of-time"
    assert (len(ran), len(llm.requests)) == (3, 2)


def test_images_follow_all_of_a_turns_tool_messages(make, llm):
    llm.respond = script(searches(bare("look"), bash("ls")), searches(bash("pwd")), reply())
    make().run()
    sent = llm.requests[2].body["messages"]
    assert [message["role"] for message in sent] == ["user", "assistant", "tool", "tool", "user", "assistant", "tool"]
    assert (sent[2]["content"], sent[4]["content"][1]["image_url"]["url"]) == ("A scan", IMAGE)


def test_a_loop_that_dies_after_every_step_resumes_from_what_its_hooks_stored(make, llm, ran):
    turns = {0: searches(bash("a"), bare("look"), bash("b")), 3: searches(bash("c")), 4: reply("Done")}
    llm.respond = lambda request: turns[len(request.tool_replies)]
    whole = make()
    whole.run()
    expected, stored = [request.body for request in llm.requests], [json.dumps(whole.messages[0])]
    llm.requests.clear()
    ran.clear()

    class Dying(ToolLoop):
        def after_model_call(self, *_):
            stored.append(json.dumps(self.messages[-1]))
            raise InterruptedError

        after_tool_call = after_model_call

    for _ in range(7):
        with pytest.raises(InterruptedError):
            make(Dying, map(json.loads, stored)).run()
    assert make(Dying, map(json.loads, stored)).run() == "finished"
    assert [request.body for request in llm.requests] == expected
    assert [arguments["command"] for arguments in ran] == ["a", "b", "c"]


def test_a_changed_request_leaves_the_conversation_alone(make, llm):
    class Remembering(ToolLoop):
        def request(self):
            request = super().request()
            request["messages"].append({"role": "user", "content": "Memory"})
            return request

    loop = make(Remembering)
    loop.run()
    assert llm.requests[0].body["messages"][-1]["content"] == "Memory"
    assert [message["content"] for message in loop.messages] == ["Go", "Answer: A"]


def test_every_charge_is_spent_once(make, llm):
    llm.respond, spent = script(error_in_choice(cost=0.5), reply(cost=0.25)), []
    loop = make(account=CallbackAccount(spend=spent.append))
    with pytest.raises(TransientFault):
        loop.run()
    loop.run()
    assert (spent, [fault["cost"] for fault in loop.faults]) == ([0.5, 0.25], [0.5])
