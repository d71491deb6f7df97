"""The job engine's names in 0.1."""

from typing import Any

from civi.jobs.attempt import Attempt
from civi.jobs.pool import Pool
from civi.jobs.runner import ClaimedTask, JobRunner
from civi.models import Task

PATIENCE = 3
REDELIVER_AFTER = 1800
DRAIN_SECONDS = REDELIVER_AFTER / 2


class SameAsItsBase(type):
    """For a class that only restores an old constructor: every instance of its base counts as one of it."""

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, cls.__bases__[0])


class Flight(ClaimedTask, metaclass=SameAsItsBase):
    lane: JobRunner

    def __init__(
        self,
        lane: JobRunner,
        task: Task,
        attempt: Attempt,
        result: Any = None,
        error: Exception | None = None,
        stored_checkpoint: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(lane, task, attempt, result, error, stored_checkpoint)


def land(self: JobRunner, flights: list[ClaimedTask]) -> None:
    self.store_results(flights)


def keep_alive(self: JobRunner) -> None:
    self.renew()
    self.store_spending()


def rush(self: Pool, rushing: bool) -> None:
    self.bypass_limit(rushing)
