"""A resumable loop in which a model calls tools."""

import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from civi.clients.llm import Chat, Completion
from civi.clients.spending import Account, CallbackAccount, paid_call
from civi.clients.wire import as_dict, as_list, as_text, read_object
from civi.errors import Cause, ItemFault, TransientFault

Message = dict[str, Any]

_GO_ON = {"role": "user", "content": "Please continue."}


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: dict[str, Any]
    """Empty if the model sent anything but a JSON object."""


@dataclass(frozen=True)
class ToolResult:
    text: str
    images: Sequence[str] = ()
    """As `data:` URLs."""
    final: bool = False
    """Ends the loop. The turn's later calls are not run."""


@dataclass(frozen=True)
class Tool:
    """A function that a model may call.

    `run` gives the model's mistakes back as text. What it raises stops the loop, and resuming calls it again.
    """

    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON Schema."""
    run: Callable[[ToolCall], ToolResult]


@dataclass(kw_only=True)
class ToolLoop:
    """Asks the model and runs its tool calls, in turns. Subclasses override the public methods other than `run`.

    `messages` is its whole state, and only grows: a loop made with stored messages goes on where they end.
    """

    chat: Chat
    parameters: dict[str, Any]
    """`model`, `max_tokens` and the like."""
    messages: list[Message]
    tools: Sequence[Tool] = ()
    account: Account = field(default_factory=CallbackAccount)
    faults: list[dict[str, Any]] = field(default_factory=list)
    """Failed calls that were charged: see `paid_call`."""

    def run(self, *, seconds: float = math.inf) -> Literal["finished", "final-tool", "out-of-time"]:
        """Go on until `finished()`, a final tool result, or the time limit, which is checked between calls."""
        deadline = time.monotonic() + seconds
        while not self.finished():
            if time.monotonic() >= deadline:
                return "out-of-time"
            if call := self._next_call():
                if self._answer(call).final:
                    return "final-tool"
                continue
            try:
                self._ask_model()
            except TransientFault as fault:
                self._prompt_again(fault)
        return "finished"

    def finished(self) -> bool:
        """Whether the loop is over: by default, when the model has replied without calling a tool."""
        return self.messages[-1]["role"] == "assistant" and not self.messages[-1].get("tool_calls")

    def request(self) -> dict[str, Any]:
        """What is sent next. Its list of messages is a copy: replace a message there, and never change one."""
        request = self.parameters | {"messages": _with_images_from_user(self.messages)}
        functions = [{"name": t.name, "description": t.description, "parameters": t.parameters} for t in self.tools]
        return request | ({"tools": [{"type": "function", "function": one} for one in functions]} if functions else {})

    def accepts(self, call: ToolCall) -> bool:
        """Whether a call's arguments stay in the conversation. If not, `{}` replaces them."""
        return True

    def call_tool(self, call: ToolCall) -> ToolResult:
        for tool in self.tools:
            if tool.name == call.name:
                return tool.run(call)
        return ToolResult(f"Error: there is no such tool. The tools are: {', '.join(t.name for t in self.tools)}.")

    def after_model_call(self, completion: Completion, malformed: list[Any]) -> None:
        """Called once the reply is in `messages`. `malformed` has the original of each tool call that was repaired."""

    def after_tool_call(self, call: ToolCall, result: ToolResult) -> None:
        """Called once the result is in `messages`."""

    def _ask_model(self) -> None:
        with paid_call(self.account, self.faults) as charge:
            completion = self.chat.complete(self.request()).unfiltered()
            charge.cost = completion.cost
            turn = sum(message["role"] == "assistant" for message in self.messages)
            message, malformed = replayable(completion.message, turn=turn, accepts=self.accepts)
            self.messages.append(message)
            self.after_model_call(completion, malformed)

    def _prompt_again(self, fault: TransientFault) -> None:
        """A model that is silent after tool results takes its turn to be over, and stays so until a user speaks."""
        if fault.cause == Cause.EMPTY_REPLY and self.messages[-1] == _GO_ON:
            raise ItemFault("The model’s reply was empty, even when asked to continue.", cause=fault.cause) from None
        if fault.cause != Cause.EMPTY_REPLY or self.messages[-1]["role"] != "tool":
            raise fault
        self.messages.append(dict(_GO_ON))

    def _next_call(self) -> ToolCall | None:
        answered = next(back for back, message in enumerate(reversed(self.messages)) if message["role"] != "tool")
        for call in self.messages[-1 - answered].get("tool_calls", [])[answered:]:
            return ToolCall(call["id"], call["function"]["name"], _parsed(call["function"]["arguments"]) or {})
        return None

    def _answer(self, call: ToolCall) -> ToolResult:
        result = self.call_tool(call)
        images = [{"type": "image_url", "image_url": {"url": url}} for url in result.images]
        content = [{"type": "text", "text": result.text}, *images] if images else result.text
        self.messages.append({"role": "tool", "tool_call_id": call.id, "content": content})
        self.after_tool_call(call, result)
        return result


def replayable(
    message: Message, *, turn: int, accepts: Callable[[ToolCall], bool] = lambda call: True
) -> tuple[Message, list[Any]]:
    """The message with its tool calls repaired, and the originals of those: servers reject a malformed history.

    Everything else stays as it came: some models refuse to go on without their `reasoning_details`.
    """
    calls, changed, ids = [], [], set()
    for place, original in enumerate(as_list(message.get("tool_calls"))):
        call = as_dict(original)
        function = as_dict(call.get("function"))
        arguments = function.get("arguments")
        arguments = json.dumps(arguments) if isinstance(arguments, dict) else as_text(arguments)
        call_id = as_text(call.get("id"))
        if not call_id or call_id in ids:
            call_id = f"c{turn:03}{place:05}"  # Mistral takes only nine letters and digits.
        ids.add(call_id)
        name, parsed = as_text(function.get("name")) or "unnamed", _parsed(arguments)
        sound = parsed is not None and accepts(ToolCall(call_id, name, parsed))
        function = function | {"name": name, "arguments": arguments if sound else "{}"}
        calls.append(call | {"id": call_id, "type": "function", "function": function})
        if calls[-1] != original:
            changed.append(original)
    rest = {name: value for name, value in message.items() if name != "tool_calls"}
    return (rest | {"tool_calls": calls} if calls else rest), changed


def _parsed(arguments: str) -> dict[str, Any] | None:
    return read_object(arguments.encode(errors="replace"), key="")


def _with_images_from_user(messages: list[Message]) -> list[Message]:
    """The chat format allows only text in a tool's message, so a turn's images follow in a user message."""
    sent, images = [], []
    for message, following in zip(messages, [*messages[1:], {"role": ""}], strict=True):
        if message["role"] == "tool" and isinstance(message["content"], list):
            text, *attached = message["content"]
            images += [{"type": "text", "text": f"From tool call {message['tool_call_id']}:"}, *attached]
            message = message | {"content": text["text"]}
        sent.append(message)
        if images and following["role"] != "tool":
            sent.append({"role": "user", "content": images})
            images = []
    return sent
