"""Adding tasks to a study, at once or as a job."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from django.db import transaction
from django.db.models import QuerySet

from casework.analysis.cities.bundle import Bundle
from casework.analysis.cities.stored import latest_bundles, load_bundle
from casework.analysis.tasks import making, records
from casework.models import CityBundle
from casework.packet_format.packet import Packet
from casework.packets import storing
from casework.receipts import digest_of
from civi.audit import record
from civi.errors import ItemFault, Refused
from civi.jobs.attempt import Attempt
from civi.jobs.control import start_job
from civi.jobs.handlers import Handler
from civi.models import Job, Member, Role, Study, Task
from civi.permissions import require_role
from civi.text import counted

TASKS_MADE = "tasks.made"


@dataclass(frozen=True)
class TaskSet:
    packets: list[Packet]
    seed: str
    summary: str
    notes: list[str]


def make_task_set(
    bundles: Sequence[Bundle], *, count: int = making.DEFAULT_COUNT, seed: str | int = making.DEFAULT_SEED
) -> TaskSet:
    tasks = making.make_tasks(bundles, count=count, seed=seed)
    summary = records.summary_of([task.cluster for task in tasks], [task.truth["reference"] for task in tasks])
    return TaskSet([task.packet for task in tasks], str(seed), summary, making.notes_on(bundles, tasks, count))


def bundles_for_tasks(study: Study) -> QuerySet[CityBundle]:
    if not (bundles := latest_bundles(study)):
        raise Refused("The study has no city yet. Build one’s bundle first, in the browser or with `civi city build`.")
    return bundles


@transaction.atomic
def store_task_set(*, study: Study, tasks: TaskSet, validated: bool, by: Member | None) -> list[storing.Added]:
    """`validated` labels them as not reviewed here."""
    added = storing.add_packets(study=study, packets=tasks.packets, by=by, validated=validated)
    record(study, by, TASKS_MADE, f"Made {tasks.summary}, with the seed “{tasks.seed}”", notes=tasks.notes)
    return added


def add_tasks(
    *,
    study: Study,
    count: int = making.DEFAULT_COUNT,
    seed: str | int = making.DEFAULT_SEED,
    validated: bool = False,
    by: Member | None,
) -> list[storing.Added]:
    """Make and store tasks from the latest bundle of each of the study's cities."""
    tasks = make_task_set(list(map(load_bundle, bundles_for_tasks(study))), count=count, seed=seed)
    return store_task_set(study=study, tasks=tasks, validated=validated, by=by)


class TasksHandler(Handler[TaskSet]):
    """One task of the job makes the whole set."""

    kind = "city-tasks"

    def prepare(self, tasks: list[Task]) -> list[Callable[[Attempt], TaskSet]]:
        stored = self.job.study.city_bundles.filter(pk__in=self.job.options["bundles"]).order_by("code")
        return [partial(self._make, list(map(load_bundle, stored))) for _ in tasks]

    def _make(self, bundles: list[Bundle], attempt: Attempt) -> TaskSet:
        try:
            return make_task_set(bundles, count=self.job.options["count"], seed=self.job.options["seed"])
        except Refused as refusal:
            raise ItemFault(str(refusal)) from None

    def save(self, finished: list[tuple[Task, TaskSet]]) -> None:
        for _, tasks in finished:
            store_task_set(study=self.job.study, tasks=tasks, validated=False, by=self.job.created_by)

    @classmethod
    def results_url(cls, job: Job) -> str:
        return job.study.url("city-tasks:home")


def start_tasks(*, study: Study, count: int, seed: str, by: Member | None) -> Job:
    require_role(by, Role.RESEARCHER, what="Making tasks")
    options = {"bundles": [bundle.pk for bundle in bundles_for_tasks(study)], "count": count, "seed": seed}
    return start_job(
        study=study,
        kind=TasksHandler.kind,
        label=f"Make a set of {counted(count, 'analysis task')}",
        work=[(0, int(digest_of(options)[:7], 16))],  # Or it would take over the task of a job with other options.
        by=by,
        options=options,
        concurrency=1,
    )
