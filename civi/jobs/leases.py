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


def claim(job: Job, count: int, token: str, busy: Collection[int]) -> list[Task]:
    """`busy` are the caller's own tasks, whose leases may have run out while the machine slept."""
    now = timezone.now()
    due = job.tasks.filter(state=Task.State.PENDING, available_at__lte=now).order_by("available_at", "pk")
    if not due.exists():  # Spares SQLite a write lock on every idle turn.
        return []
    with transaction.atomic():
        tasks = list(due.select_for_update(skip_locked=True)[:count])
        Task.objects.filter(pk__in=[task.pk for task in tasks]).update(lease=token, available_at=now + LEASE)
    return [task for task in tasks if task.pk not in busy]


def leased(task_ids: Collection[int], token: str) -> QuerySet[Task]:
    return Task.objects.filter(pk__in=task_ids, lease=token)


def renew(task_ids: Collection[int], token: str) -> None:
    leased(task_ids, token).update(available_at=timezone.now() + LEASE)
