"""Claiming tasks under a short lease, so that a dead worker's tasks come back by themselves."""

from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from civi.models import Job, Task

LEASE = timedelta(seconds=20)


def background_jobs() -> QuerySet[Job]:
    return Job.objects.filter(Q(held_until=None) | Q(held_until__lt=timezone.now()), state=Job.State.RUNNING)


def _due(job: Job) -> QuerySet[Task]:
    return job.tasks.filter(state=Task.State.PENDING, available_at__lte=timezone.now()).order_by("available_at", "pk")


def next_kind(job: Job, besides: Collection[str]) -> str | None:
    """The kind of the first task that is due. Asking this first spares SQLite a write lock on every idle turn."""
    return _due(job).exclude(kind__in=besides).values_list("kind", flat=True).first()


@transaction.atomic
def claim(job: Job, count: int, token: str, busy: Collection[int], kind: str = "") -> list[Task]:
    """Lease due tasks. `busy` are still running here, though their leases may have lapsed or passed to another."""
    due = (_due(job).filter(kind=kind) if kind else _due(job)).select_for_update(skip_locked=True)
    tasks = [task for task in due[:count] if task.pk not in busy or task.lease == token]
    Task.objects.filter(pk__in=[task.pk for task in tasks]).update(lease=token, available_at=timezone.now() + LEASE)
    return [task for task in tasks if task.pk not in busy]


def leased(task_ids: Collection[int], token: str) -> QuerySet[Task]:
    return Task.objects.filter(pk__in=task_ids, lease=token)


def renew(task_ids: Collection[int], token: str) -> None:
    leased(task_ids, token).update(available_at=timezone.now() + LEASE)


def release(task_ids: Collection[int], token: str) -> None:
    leased(task_ids, token).update(lease="", available_at=timezone.now())
