"""One attempt, from its last stored step to its end. `casework.receipts` describes the steps."""

import json
import time
from collections.abc import Callable, Sequence
from typing import Any

from casework.checks import format_errors
from casework.running.environment import Environment, Json
from casework.running.settings import RunSettings
from civi.clients.llm import Chat, Completion
from civi.clients.spending import Account
from civi.errors import Cause, ServiceFault
from civi.tool_loop import Tool, ToolCall, ToolLoop, ToolResult

# Raise this with any change to what a model is told or what its tools do, so that runs are never pooled across it.
HARNESS_VERSION = 1
FINALIZE = "finalize_case"
_FINALIZE = (
    "Hands in your answer, which is this call's arguments. It checks the format only, and lists any errors so that you "
    "can try again. An answer that it accepts ends your work, and cannot be changed."
)
_HOW_TO_FINISH = (
    f"Finish by calling {FINALIZE}. Nobody can answer questions, and a reply without a tool call ends your work with "
    "nothing handed in. You have {minutes:g} minutes and {steps:,} turns."
)
_GO_ON = {"role": "user", "content": f"Your last reply was empty. Go on with the work, and finish with {FINALIZE}."}
_USAGE = ("prompt_tokens", "completion_tokens", "cost", "served_by", "finish_reason", "adapted", "prompt_truncated")


class Episode(ToolLoop):
    """The tool loop of one attempt at a case.

    `store` keeps one step for good, or raises. Only time spent in the stored steps counts against the agent.
    """

    def __init__(
        self,
        *,
        chat: Chat,
        parameters: Json,
        account: Account,
        settings: RunSettings,
        steps: Sequence[Json],
        store: Callable[[Json], None],
        open_environment: Callable[[Callable[[], float]], Environment],
    ) -> None:
        messages = [message for step in steps for message in step.get("messages", ())]
        super().__init__(chat=chat, parameters=parameters, messages=messages, account=account)
        self._settings, self._store, self._stored_messages = settings, store, len(messages)
        self._seconds = sum(step.get("seconds", 0) for step in steps)
        replies = [step for step in steps if step["type"] == "model"]
        self._turns, self._malformed = len(replies), bool(replies and replies[-1].get("malformed"))
        self._cut_off = bool(steps) and steps[-1].get("usage", {}).get("finish_reason") == "length"
        self._answer_json = steps[-1].get("answer", "") if steps else ""
        self._tool_seconds = 0.0
        self._opening: Json | None = None
        self.environment = open_environment(self._seconds_left)
        finalize = Tool(FINALIZE, _FINALIZE, self.environment.offered_schema(), self._finalize)
        self.tools = [*self.environment.tools(), finalize]

    def work(self) -> Json:
        """Returns the last step, which the caller stores with the submission."""
        if not self.messages:
            self._start()
        ending = self._work_to_the_end()
        self._store_opening()
        handed_in = self.environment.freeze()
        return self._step("end", ending=ending, answer=self._answer_json) | {
            **self.environment.at_end(json.loads(self._answer_json or "null")),
            "handed_in": handed_in if self._answer_json else {},
        }

    def _start(self) -> None:
        finishing = _HOW_TO_FINISH.format(minutes=self._settings.minutes, steps=self._settings.max_steps)
        self.messages.append({"role": "user", "content": f"{self.environment.instructions()}\n\n{finishing}"})
        setup = {"harness": HARNESS_VERSION, "settings": vars(self._settings)} | self.request()
        del setup["messages"]
        self._opening = self._step("start", setup=setup)

    def _store_opening(self) -> None:
        """Only with the first reply, so that a run of a model that does not exist records nothing."""
        if self._opening:
            self._store(self._opening)
            self._opening = None

    def _work_to_the_end(self) -> str:
        try:
            self.run()
        except ServiceFault as fault:
            if fault.cause in (Cause.CONTEXT_OVERFLOW, Cause.REPLY_TOO_LARGE):
                return "context"
            # Silence before the first reply is more likely the provider's than the model's.
            if fault.cause != Cause.EMPTY_REPLY or not self._turns:
                raise
            if self.messages[-1] == _GO_ON:
                return "stopped"
            self.messages.append(_GO_ON)
            return self._work_to_the_end()
        return self._ending()

    def _ending(self) -> str:
        """Empty while the work goes on."""
        if self._answer_json:
            return "submitted"
        if self._seconds_left() <= 0:
            return "time"
        if super().finished():
            return "context" if self._cut_off else "stopped"
        return "steps" if self._turns >= self._settings.max_steps and not self._next_call() else ""

    def _seconds_left(self) -> float:
        return self._settings.minutes * 60 - self._seconds

    def finished(self) -> bool:
        return bool(self._ending())

    def request(self) -> Json:
        request = super().request()
        return request | {"messages": self.environment.as_sent(request["messages"])}

    def call_tool(self, call: ToolCall) -> ToolResult:
        started = time.monotonic()
        result = super().call_tool(call)
        self._tool_seconds = time.monotonic() - started
        return result

    def after_model_call(self, completion: Completion, malformed: list[Any]) -> None:
        self._turns, self._cut_off = self._turns + 1, completion.finish_reason == "length"
        self._malformed = bool(malformed)
        usage = {name: getattr(completion, name) for name in _USAGE} | {"model": completion.reported_model}
        self._store_opening()
        self._store(self._step("model", usage=usage, seconds=completion.seconds, malformed=malformed))

    def after_tool_call(self, call: ToolCall, result: ToolResult) -> None:
        recorded = self.environment.after_tool_call() | ({"answer": self._answer_json} if result.final else {})
        self._store(self._step("tool", call=vars(call), seconds=self._tool_seconds, **recorded))

    def _step(self, kind: str, **fields: Any) -> Json:
        step = {"type": kind, "messages": self.messages[self._stored_messages :], **fields}
        if self.faults:
            step["faults"], self.faults[:] = list(self.faults), []
        self._stored_messages = len(self.messages)
        self._seconds += fields.get("seconds", 0)
        return step

    def _finalize(self, call: ToolCall) -> ToolResult:
        # Arguments that were not JSON arrive as {}, which a schema without required fields would accept.
        not_json = ["The arguments must be a valid JSON object."] * (self._malformed and not call.arguments)
        if errors := not_json + format_errors(self.environment.assignment.schema, call.arguments):
            return ToolResult("\n".join(["Error: the answer was not handed in, because of its format.", *errors]))
        self._answer_json = json.dumps(call.arguments)
        return ToolResult("The answer is handed in.", final=True)
