"""Runs of a model on cases, and the record of each attempt."""

from django.db import models
from django.db.models import QuerySet
from django.utils import timezone

from casework.models.cases import Case
from casework.models.releases import CaseRelease
from civi.frozen import Frozen
from civi.models import Blob, Member


class CaseRun(models.Model):
    """One model on a release's cases of one kind."""

    release = models.ForeignKey(CaseRelease, models.PROTECT, related_name="runs", db_index=False)
    model = models.TextField()
    kind = models.CharField(max_length=10, choices=Case.Kind)
    memory = models.CharField(max_length=40, default="none")
    settings = models.JSONField(default=dict)
    repeat = models.PositiveIntegerField(default=1)
    imported = models.BooleanField(default=False, help_text="Its submissions were made elsewhere, and have no steps.")
    fingerprint = models.CharField(max_length=64, help_text="Of all the above: asking again finds the same run.")
    hidden = models.BooleanField(default=False)
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    frozen = Frozen(except_for=("hidden",), deletable=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="case_run_once_per_release", fields=["release", "fingerprint"])]

    def __str__(self) -> str:
        return self.model

    def cases(self) -> QuerySet[Case]:
        return self.release.cases.filter(kind=self.kind)


class CaseAttempt(models.Model):
    """A run's work on one case, with the totals of its steps. It is finished once it has a submission."""

    run = models.ForeignKey(CaseRun, models.PROTECT, related_name="attempts", db_index=False)
    case = models.ForeignKey(Case, models.PROTECT, related_name="attempts")
    tool_calls = models.PositiveIntegerField(null=True)
    prompt_tokens = models.PositiveBigIntegerField(null=True)
    completion_tokens = models.PositiveBigIntegerField(null=True)
    cost = models.FloatField(null=True)
    seconds = models.FloatField(null=True, help_text="Of its own calls, without outages, pauses and queues.")
    finished_at = models.DateTimeField(null=True)

    frozen = Frozen(when="OLD.finished_at IS NOT NULL")

    class Meta:
        constraints = [models.UniqueConstraint(name="case_attempted_once_per_run", fields=["run", "case"])]


class Step(models.Model):
    """One link of an attempt's hash chain. `casework.receipts` describes its content."""

    attempt = models.ForeignKey(CaseAttempt, models.PROTECT, related_name="steps", db_index=False)
    number = models.PositiveIntegerField()
    packed = models.BinaryField()
    digest = models.CharField(max_length=64)

    frozen = Frozen()

    class Meta:
        constraints = [models.UniqueConstraint(name="step_number_once_per_attempt", fields=["attempt", "number"])]


class FileVersion(models.Model):
    """Keeps the content of a file that one of an attempt's steps names."""

    attempt = models.ForeignKey(CaseAttempt, models.PROTECT, related_name="file_versions", db_index=False)
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="+")

    frozen = Frozen()

    class Meta:
        constraints = [models.UniqueConstraint(name="file_version_once_per_attempt", fields=["attempt", "blob"])]
