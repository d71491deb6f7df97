"""An attempt at an analysis task: the question, the six tools and, if the run has one, the memory."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from casework.analysis.cities.bundle import FILES, Bundle
from casework.analysis.evidence import assertions_in
from casework.analysis.memory import MEMORIES, Memory, parts_of
from casework.analysis.tools.definitions import DEFINITIONS, without_unions
from casework.analysis.tools.toolbox import Toolbox
from casework.analysis.tracing import trace
from casework.receipts import digest_of
from casework.running.environment import Assignment, Environment, Json
from civi.errors import ItemFault, Refused
from civi.tool_loop import Message, Tool, ToolCall, ToolResult

_FIRST_CALL = 2
"""Its number in a replay, whose first step is the assignment."""
_INSTRUCTIONS = """\
You are a city's data analyst. Answer from the city's files, through the tools, which are all that you have. The \
files under policy/ say what the data can and cannot show. Each table that a tool makes gets a name, such as t1, by \
which later calls can use it.

Question: {question}

Scope: {scope}"""


class AnalysisEnvironment(Environment):
    """A step's `notes` have the tool's `result` and the `memory` after it. The last step's have the `figures`."""

    def __init__(
        self, assignment: Assignment, *, steps: Sequence[Json], memory: str, seconds_left: Callable[[], float]
    ) -> None:
        self.assignment = assignment
        hashes = {path: entry.sha256 for path, entry in assignment.files.items() if path in FILES}
        try:
            self._toolbox = Toolbox(digest_of(hashes), partial(self._bundle, hashes), seconds_left)
        except Refused as refusal:
            raise ItemFault(str(refusal)) from refusal
        bundle, self._scope = self._toolbox.bundle, assignment.details.get("scope", {})
        units = {row["unit"]: row["name"] or row["unit"] for row in bundle.rows("units.csv")}
        asked = {name: str(part) for name, part in self._scope.items()} if isinstance(self._scope, dict) else {}
        self._parts = parts_of(asked, city=bundle.manifest["city"], unit_kind=bundle.manifest["unit_kind"], units=units)
        self._memory = Memory(self._parts, MEMORIES[memory]) if memory != "none" else None
        self._results: list[Json | None] = []
        self._latest: Json | None = None
        self._view = ""
        for step in steps:
            if step["type"] == "tool":
                if result := step["notes"].get("result"):
                    self._toolbox.restore(step["call"]["name"], step["call"]["arguments"], result)
                self._keep(result)
                self._view = step["notes"].get("memory", "")

    @classmethod
    def check(cls, *, memory: str) -> None:
        if memory != "none" and memory not in MEMORIES:
            raise Refused(f"The memory must be one of: none, {', '.join(MEMORIES)}.")

    def instructions(self) -> str:
        # In a fixed order, because PostgreSQL does not keep one.
        scope = json.dumps(self._scope, ensure_ascii=False, sort_keys=True)
        return _INSTRUCTIONS.format(question=self._question, scope=scope)

    def tools(self) -> list[Tool]:
        return [
            Tool(name, tool.description, without_unions(tool.parameters), self._run)
            for name, tool in DEFINITIONS.items()
        ]

    def offered_schema(self) -> Json:
        return without_unions(super().offered_schema())

    def after_tool_call(self) -> Json:
        result, self._latest = self._latest, None
        self._keep(result)
        self._view = self._memory.view() if self._memory else ""
        return {"notes": {name: own for name, own in (("result", result), ("memory", self._view)) if own}}

    def at_end(self, answer: Any) -> Json:
        numbered = enumerate(self._results, _FIRST_CALL)
        assertions = (one for step, result in numbered if result for one in assertions_in(result, step))
        return {"notes": {"figures": trace(answer or {}, assertions, question=self._question, parts=self._parts)}}

    def as_sent(self, messages: list[Message]) -> list[Message]:
        """The memory follows the last message's own text, since some providers take no message after a tool's."""
        if not self._view:
            return messages
        return [*messages[:-1], messages[-1] | {"content": f"{messages[-1]['content']}\n\n{self._view}"}]

    @property
    def _question(self) -> str:
        return str(self.assignment.details.get("question", ""))

    def _bundle(self, hashes: dict[str, str]) -> Bundle:
        return Bundle({path: b"".join(self.assignment.load(sha256)) for path, sha256 in hashes.items()})

    def _run(self, call: ToolCall) -> ToolResult:
        text, self._latest = self._toolbox.call(call.name, call.arguments)
        return ToolResult(text)

    def _keep(self, result: Json | None) -> None:
        if result and self._memory:
            self._memory.add(result, _FIRST_CALL + len(self._results))
        self._results.append(result)
