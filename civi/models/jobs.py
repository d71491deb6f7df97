"""Background work. Rows are the work list: a broker's message only says that there is some."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from civi.models.studies import Member, Study


class Jobs(models.QuerySet["Job"]):
    def under_way(self) -> "Jobs":
        return self.filter(state__in=[Job.State.RUNNING, Job.State.PAUSED])


class Job(models.Model):
    class State(models.TextChoices):
        RUNNING = "running"
        PAUSED = "paused"
        CANCELLED = "cancelled"
        FINISHED = "finished"

    study = models.ForeignKey(Study, models.PROTECT, related_name="jobs")
    kind = models.CharField(max_length=30)
    label = models.TextField()
    options = models.JSONField(default=dict, help_text="With the kind, what makes two requests the same job.")
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    message = models.TextField(blank=True, help_text="Why it is paused, and what to do.")
    subject = models.TextField(blank=True, help_text="What the fault that paused it concerns, such as a model.")
    concurrency = models.PositiveIntegerField(default=8, help_text="Tasks in flight on each worker.")
    max_cost = models.FloatField(null=True)
    spent = models.FloatField(default=0)
    spent_before = models.FloatField(default=0, help_text="By other jobs on the same work. It counts against the cap.")
    unpriced_calls = models.PositiveIntegerField(default=0, help_text="Calls whose cost the provider did not give.")
    held_until = models.DateTimeField(null=True, help_text="Workers keep off while a terminal runs the job.")
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    objects = Jobs.as_manager()

    class Meta:
        indexes = [models.Index(name="job_by_state", fields=["state"])]

    def __str__(self) -> str:
        return self.label

    def get_absolute_url(self) -> str:
        return self.study.url("job", self.pk)

    @property
    def budget(self) -> float | None:
        """What this job itself may spend in all."""
        return None if self.max_cost is None else self.max_cost - self.spent_before


class Task(models.Model):
    """One unit of a job. Its handler decides what `part` and `item` identify: a run and a question, say."""

    class State(models.TextChoices):
        PENDING = "pending"
        DONE = "done"
        FAILED = "failed"

    job = models.ForeignKey(Job, models.PROTECT, related_name="tasks", db_index=False)
    kind = models.CharField(max_length=30)
    part = models.BigIntegerField(default=0)
    item = models.BigIntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    attempts = models.PositiveIntegerField(default=0)
    available_at = models.DateTimeField(default=timezone.now, help_text="The end of its lease or of its back-off.")
    lease = models.CharField(max_length=32, blank=True)
    progress = models.BinaryField(null=True, help_text="Calls already paid for, packed, so they are not made again.")
    error = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(name="task_queue", fields=["job", "state", "available_at", "id"])]
        constraints = [
            models.UniqueConstraint(name="task_open_once", fields=["kind", "part", "item"], condition=~Q(state="done"))
        ]


class Pace(models.Model):
    """When a rate-limited service may next be called, by any worker."""

    service = models.CharField(max_length=30, primary_key=True)
    next_turn = models.FloatField(default=0)
