"""The base class and the registry of task handlers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Generic, TypeVar

from civi.errors import ServiceFault
from civi.jobs.attempt import Attempt
from civi.models import Job, Role, Task

Result = TypeVar("Result")


class Handler(ABC, Generic[Result]):
    """The code for one kind of task. Its methods run on the database thread, and must be quick.

    It is made once per job and drain, so it can keep clients and caches. `Attempt` says how to write long work.
    """

    kind: ClassVar[str]
    role: ClassVar[Role] = Role.RESEARCHER
    """Who may pause, resume and cancel a job of this kind."""
    max_attempts: ClassVar[int] = 5
    listed: ClassVar[bool] = True
    """Whether the study's list of jobs shows this kind."""
    panel: ClassVar[str] = ""
    """A template that the job's page shows to those who may steer it, filled from `panel_context`."""

    def __init__(self, job: Job) -> None:
        self.job = job

    @abstractmethod
    def prepare(self, tasks: list[Task]) -> list[Callable[[Attempt], Result]]:
        """Load what each task needs, and return the work for a pool thread, which must not touch the database."""

    @abstractmethod
    def save(self, finished: list[tuple[Task, Result]]) -> None:
        """Store results, in the transaction that marks their tasks done."""

    def machine_limit(self) -> int | None:
        """The most tasks of this kind that may run at once on one machine, over all its jobs and processes.

        Such a task is claimed only when it can start at once, so other machines get the rest.
        """
        return None

    def give_up(self, task: Task, fault: ServiceFault) -> None:
        """Record that a task has failed for good."""

    def keep_alive(self) -> None:
        """Called with each renewal of the tasks’ leases, to renew whatever else their work holds."""

    def close(self) -> None:
        """Close its clients."""

    @classmethod
    def follow_up(cls, job: Job) -> None:
        """Called when a job of this kind has no pending task. It goes on if this adds some."""

    @classmethod
    def results_url(cls, job: Job) -> str:
        return ""

    @classmethod
    def panel_context(cls, job: Job) -> dict[str, Any]:
        return {}


HANDLERS: dict[str, type[Handler[Any]]] = {}


def register(*handlers: type[Handler[Any]]) -> None:
    HANDLERS.update({handler.kind: handler for handler in handlers})
