import httpx
import pytest

from tests.standins.services import OpenRouter, tool_call

ASK = {"role": "user", "content": "Hello"}
ANSWERED = {"role": "tool", "tool_call_id": "one", "content": "Found"}


def calling(**keywords):
    return {"role": "assistant", "tool_calls": [tool_call("a", id="one", **keywords)]}


@pytest.mark.parametrize(
    ("messages", "status"),
    [
        ([ASK, calling(), ANSWERED], 200),
        ([ASK, calling()], 400),
        ([ASK, calling(), ASK, ANSWERED], 400),
        ([ASK, ANSWERED], 400),
        ([ASK, calling(arguments="{"), ANSWERED], 400),
    ],
)
def test_the_stand_in_rejects_a_history_that_real_servers_reject(messages, status):
    with OpenRouter() as server:
        body = {"model": "vendor/model", "messages": messages}
        assert httpx.post(f"{server.url}/chat/completions", json=body, trust_env=False).status_code == status
