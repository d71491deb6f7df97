"""The tasks that work cases. A task's part is the run, and its item the attempt. No key is ever loaded here."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pkgutil import resolve_name
from typing import IO, Any
from urllib.parse import urlencode

from django.conf import settings

from casework.grading.tasks import GradingHandler, queue_grading
from casework.kinds import KINDS
from casework.models import Case, CaseAttempt, Step
from casework.running.agents import BuiltinAgent, ProviderAgent, agent_for
from casework.running.environment import Assignment, Environment, Json
from casework.running.episode import Episode
from casework.running.settings import RunSettings
from casework.running.steps import Ended, Link, totals_of
from casework.running.tallies import runs_of, tallies
from casework.sandbox import Entry, SandboxLost
from civi.blobs import store_blob, stream_blob
from civi.errors import HaltingFault, Refused, TransientFault
from civi.jobs.attempt import Attempt, on_database_thread
from civi.jobs.handlers import Handler
from civi.models import Job, Task
from civi.packing import unpack

_CHUNKS_AT_ONCE = 16


def environment_of(kind: str) -> type[Environment]:
    return resolve_name(KINDS[kind].tools)


class WorkCases(Handler[Ended]):
    kind = "case-analysis"
    panel = "casework/running/_job.html"

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._agents: dict[int, BuiltinAgent | ProviderAgent] = {}

    def prepare(self, tasks: list[Task]) -> list[Callable[[Attempt], Ended]]:
        attempts = CaseAttempt.objects.select_related("run", "case").in_bulk([task.item for task in tasks])
        for attempt in attempts.values():
            if attempt.run_id not in self._agents:
                self._agents[attempt.run_id] = agent_for(attempt.run.model, minutes=attempt.run.settings["minutes"])
        return [partial(_work, attempts[task.item], self._agents[task.part]) for task in tasks]

    def save(self, finished: list[tuple[Task, Ended]]) -> None:
        queue_grading(job=self.job, submissions=[ended.save().pk for _, ended in finished])
        # Ahead of the cases that wait, so that results come as the run goes.
        grading = self.job.tasks.filter(kind=GradingHandler.kind, state=Task.State.PENDING, lease="", attempts=0)
        grading.update(available_at=self.job.created_at)

    def close(self) -> None:
        for agent in self._agents.values():
            agent.close()

    @classmethod
    def results_url(cls, job: Job) -> str:
        runs = runs_of(job)
        return f"{job.study.url('case-runs:list')}?{urlencode({'release': runs[0].release.name})}" if runs else ""

    @classmethod
    def panel_context(cls, job: Job) -> dict[str, Any]:
        runs = runs_of(job)
        return {"tallies": tallies(runs), "models": list(dict.fromkeys(run.model for run in runs))}


class WorkOfficeCases(WorkCases):
    kind = "case-office"

    def machine_limit(self) -> int:
        return settings.SANDBOX_LIMIT


HANDLERS: dict[str, type[WorkCases]] = {Case.Kind.OFFICE: WorkOfficeCases, Case.Kind.ANALYSIS: WorkCases}
JOB_KINDS = [handler.kind for handler in HANDLERS.values()]


def _work(attempt: CaseAttempt, agent: BuiltinAgent | ProviderAgent, task: Attempt) -> Ended:
    """On a pool thread."""
    run, case, run_settings = attempt.run, attempt.case, RunSettings(**attempt.run.settings)
    files, rows = on_database_thread(partial(_state_of, attempt))
    steps, last = [unpack(row.packed) for row in rows], rows[-1] if rows else None
    assignment = Assignment(case.fingerprint, case.assignment, case.details, case.schema, files, _load, _store)

    def store(step: Json) -> None:
        nonlocal last
        link = Link.after(attempt, last, step)
        task.progress["steps"] = link.row.number + 1  # So that an outage's count of tries starts again with each.
        task.commit(link.save)
        last = link.row
        steps.append(step)

    def open_environment(seconds_left: Callable[[], float]) -> Environment:
        try:
            return environment_of(run.kind)(assignment, steps=steps, memory=run.memory, seconds_left=seconds_left)
        except Refused as refusal:
            raise HaltingFault(str(refusal)) from refusal

    effort = {"reasoning_effort": run_settings.reasoning_effort} if run_settings.reasoning_effort != "default" else {}
    parameters = {"model": run.model, "max_tokens": run_settings.max_tokens, **effort}
    episode = Episode(
        chat=agent,
        parameters=parameters,
        account=task,
        settings=run_settings,
        steps=steps,
        store=store,
        open_environment=open_environment,
    )
    try:
        with closing(episode.environment), task.on_stop(episode.environment.stop):
            end = episode.work()
    except SandboxLost as error:
        raise TransientFault(f"The sandbox failed: {error}") from error
    return Ended(Link.after(attempt, last, end), end, totals_of([*steps, end]))


def _state_of(attempt: CaseAttempt) -> tuple[dict[str, Entry], list[Step]]:
    files = attempt.case.files.values_list("path", "blob", "blob__size")
    return {path: Entry("file", sha256, size) for path, sha256, size in files}, list(attempt.steps.order_by("number"))


def _load(sha256: str) -> Iterator[bytes]:
    chunks = stream_blob(sha256)
    while True:
        yield from (some := on_database_thread(lambda: list(islice(chunks, _CHUNKS_AT_ONCE))))
        if len(some) < _CHUNKS_AT_ONCE:
            return


def _store(file: IO[bytes]) -> None:
    on_database_thread(partial(store_blob, file))
