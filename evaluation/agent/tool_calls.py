"""A model's tool calls, made safe to send back: servers reject a history that holds a malformed one."""

import json
from typing import Any

from civi.clients.wire import as_dict, as_list, as_text
from civi.text import clean


def query_in(arguments: Any) -> str:
    """The query in a call's arguments, or "" if they are malformed."""
    try:
        parsed = json.loads(arguments)
    except (TypeError, ValueError, RecursionError):
        return ""
    return clean(as_text(as_dict(parsed).get("query"))).strip()


def replayable(message: dict[str, Any], *, turn: int) -> tuple[dict[str, Any], list[Any]]:
    """The message as it goes back to the model, and the original of each tool call that had to be changed.

    Everything but the tool calls stays as it came: some models refuse to go on without their `reasoning_details`.
    """
    calls, changed, ids = [], [], set()
    for place, original in enumerate(as_list(message.get("tool_calls"))):
        call = as_dict(original)
        function = as_dict(call.get("function"))
        arguments = function.get("arguments")
        if isinstance(arguments, dict):
            arguments = json.dumps(arguments)
        call_id = as_text(call.get("id"))
        if not call_id or call_id in ids:
            call_id = f"c{turn:03}{place:05}"  # Mistral takes only nine letters and digits.
        ids.add(call_id)
        name = as_text(function.get("name")) or "unnamed"
        function = function | {"name": name, "arguments": arguments if query_in(arguments) else "{}"}
        calls.append(call | {"id": call_id, "type": "function", "function": function})
        if calls[-1] != original:
            changed.append(original)
    rest = {name: value for name, value in message.items() if name != "tool_calls"}
    return (rest | {"tool_calls": calls} if calls else rest), changed
