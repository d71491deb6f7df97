"""A kind's side of one attempt: what the agent is told, and what its tools do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any

from casework.sandbox import Entry
from civi.tool_loop import Message, Tool

Json = dict[str, Any]


@dataclass(frozen=True)
class Assignment:
    """All that an agent may be given of a case, with the means to read and keep files. It holds no key."""

    fingerprint: str
    brief_path: str
    details: Json
    schema: Json
    files: Mapping[str, Entry]
    load: Callable[[str], Iterable[bytes]]
    store: Callable[[IO[bytes]], object]


class Environment(ABC):
    """The tools and state of one attempt.

    Made on a pool thread, anew whenever an attempt starts or resumes. `steps` are those stored so far.
    """

    def __init__(
        self, assignment: Assignment, *, steps: Sequence[Json], memory: str, seconds_left: Callable[[], float]
    ) -> None:
        self.assignment = assignment

    @classmethod
    def check(cls, *, memory: str) -> None:
        """Check that attempts can be made.

        Raises `Refused` if no attempt could be made on this machine, or with this memory.
        """

    @abstractmethod
    def instructions(self) -> str:
        """The opening message, before the harness says how to finish."""

    @abstractmethod
    def tools(self) -> list[Tool]: ...

    def offered_schema(self) -> Json:
        """The submission's schema as the model is told of it. An answer is checked against the assignment's."""
        return {name: value for name, value in self.assignment.schema.items() if name != "$schema"}

    def after_tool_call(self) -> Json:
        """The `files` and `notes` of the step that has just been made."""
        return {}

    def at_end(self, answer: Any) -> Json:
        """The `files` and `notes` of the last step. The answer is None if none was handed in."""
        return self.after_tool_call()

    def as_sent(self, messages: list[Message]) -> list[Message]:
        """The conversation as the model gets it. It must not change the messages themselves."""
        return messages

    def freeze(self) -> dict[str, str]:
        """Ends all activity, and gives the SHA-256 of each file that is handed in."""
        return {}

    def stop(self) -> None:
        """Interrupts a tool call, from another thread and without waiting."""

    def close(self) -> None:
        """Releases what it holds."""
