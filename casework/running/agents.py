"""The client for a model's name: a provider's model, or a built-in agent."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

from casework.checks import first_value_submission
from casework.running.episode import FINALIZE
from civi.clients import catalogue
from civi.clients.configured import at_openrouter, chat_for
from civi.clients.llm import DEADLINE, Completion, check_model
from civi.errors import Cause, HaltingFault, ItemFault, Refused, ServiceFault
from civi.tool_loop import Message

_LONGEST_CALL_SECONDS = 1800.0
_CACHED = {"cache_control": {"type": "ephemeral"}}
_NO_IMAGE = {"type": "text", "text": "(This model cannot be shown the image.)"}


@dataclass(frozen=True)
class BuiltinAgent:
    """A scripted stand-in for a model. Goes through the same harness as a model, and sees only the request."""

    description: str
    respond: str
    """A function as module:name, from a request to a tool's name and arguments, or to None when it stops."""
    kinds: tuple[str, ...] = ("office", "analysis")

    def complete(self, request: dict[str, Any]) -> Completion:
        respond: Callable[[dict[str, Any]], tuple[str, Any] | None] = resolve_name(self.respond)
        message: Message = {"role": "assistant", "content": "I have nothing to hand in."}
        if call := respond(request):
            function = {"name": call[0], "arguments": json.dumps(call[1])}
            tool_call = {"id": f"b{len(request['messages']):08}", "type": "function", "function": function}
            message |= {"content": "", "tool_calls": [tool_call]}
        return Completion(message, message["content"], "tool_calls" if call else "stop", 0, 0, 0.0, "built-in")

    def close(self) -> None:
        pass


def _nothing(request: dict[str, Any]) -> None:
    return None


def _first_values(request: dict[str, Any]) -> tuple[str, Any] | None:
    schema = request["tools"][-1]["function"]["parameters"]
    return (FINALIZE, first_value_submission(schema)) if len(request["messages"]) == 1 else None


BUILTIN_AGENTS = {
    "builtin/nothing": BuiltinAgent("Hands in nothing.", f"{__name__}:_nothing"),
    "builtin/first-values": BuiltinAgent("Hands in the schema’s first values.", f"{__name__}:_first_values"),
    "builtin/interest-examiner": BuiltinAgent(
        "Solves the library’s late-payment cases by fixed rules, and hands in nothing for others.",
        "casework.office.interest_agent:respond",
        kinds=("office",),
    ),
    **{
        f"builtin/{name}": BuiltinAgent(description, f"casework.analysis.agents:{function}", kinds=("analysis",))
        for name, function, description in [
            ("always-refuse", "always_refuse", "Refuses every analysis task, without reading a file."),
            ("always-direct", "always_direct", "Answers every analysis task directly, without reading a file."),
            ("careful-analyst", "careful", "Solves the generated analysis tasks with the tools, by fixed rules."),
            ("hasty-analyst", "hasty", "Follows the careful analyst’s rules, with four mistakes built in."),
        ]
    },
}


class ProviderAgent:
    """Fits a request to what one provider's model takes. Threads share it."""

    def __init__(self, name: str, *, minutes: float) -> None:
        self._name, self._takes_images = name, True
        # Long reasoning is the model's own use of its time, and must not pass for an outage.
        self._chat, self._model = chat_for(name, deadline=min(max(minutes * 60, DEADLINE), _LONGEST_CALL_SECONDS))

    def complete(self, request: dict[str, Any]) -> Completion:
        try:
            return self._complete(request)
        except (HaltingFault, ItemFault) as fault:
            if self._takes_images and "image" in str(fault).lower() and _without_images(request) != request:
                self._takes_images = False
                return self.complete(request)
            self._name_as_subject(fault)
            raise

    def close(self) -> None:
        self._chat.close()

    def _complete(self, request: dict[str, Any]) -> Completion:
        sent = dict(request if self._takes_images else _without_images(request), model=self._model)
        adapted: dict[str, str | None] = {} if self._takes_images else {"images": None}
        if sent.get("reasoning_effort") and self._reasoning_parameter != "reasoning_effort":
            effort, adapted["reasoning_effort"] = sent.pop("reasoning_effort"), self._reasoning_parameter
            sent |= {"reasoning": {"effort": effort}} if self._reasoning_parameter else {}
        completion = self._chat.complete(self._with_caching(sent))
        return replace(completion, adapted=completion.adapted | adapted)

    @cached_property
    def _reasoning_parameter(self) -> str | None:
        """Where no list says, the usual name is tried, and the client leaves it out if it is rejected."""
        if catalogue.takes(self._name, "reasoning_effort"):
            return "reasoning_effort"
        return "reasoning" if catalogue.takes(self._name, "reasoning") else None

    def _with_caching(self, request: dict[str, Any]) -> dict[str, Any]:
        """Other vendors cache without being asked."""
        if self._model.startswith("anthropic/"):
            return request | _CACHED
        *earlier, last = request["messages"]
        if self._model.startswith("qwen/") and at_openrouter(self._name) and isinstance(last["content"], str):
            marked = last | {"content": [{"type": "text", "text": last["content"], **_CACHED}]}
            return request | {"messages": [*earlier, marked]}
        return request

    def _name_as_subject(self, fault: ServiceFault) -> None:
        if fault.cause in (Cause.MODEL_UNAVAILABLE, Cause.UNSUPPORTED_SETTING):
            fault.subject = self._name


def _without_images(request: dict[str, Any]) -> dict[str, Any]:
    def plain(message: Message) -> Message:
        if message["role"] != "user" or not isinstance(parts := message["content"], list):
            return message
        return message | {"content": [_NO_IMAGE if part["type"] == "image_url" else part for part in parts]}

    return request | {"messages": list(map(plain, request["messages"]))}


def agent_for(model: str, *, minutes: float) -> BuiltinAgent | ProviderAgent:
    """Refuses, with no call made, if the name cannot be used or its provider has no key."""
    if model in BUILTIN_AGENTS:
        return BUILTIN_AGENTS[model]
    if model.startswith("builtin/"):
        raise Refused(f"There is no agent {model} for cases. The built-in agents are {', '.join(BUILTIN_AGENTS)}.")
    check_model(model)
    try:
        return ProviderAgent(model, minutes=minutes)
    except HaltingFault as fault:
        raise Refused(str(fault)) from None
