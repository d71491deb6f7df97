"""Quotes that have left their pages, and when pages are next checked."""

from django.db import models
from django.db.models import Q

from civi.models import Member, Study
from curation.models import Snapshot
from validation.models.questions import Question


class Drift(models.Model):
    """A version of a page lacks a quote. While it is the latest and nobody has confirmed it, the question is stale."""

    question = models.ForeignKey(Question, models.PROTECT, related_name="drifts", db_index=False)
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, related_name="+")
    lost_quotes = models.JSONField()
    confirmed_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    confirmed_at = models.DateTimeField(null=True)
    announced = models.BooleanField(default=False, help_text="Whether it has been considered for an alert.")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="drift_once_per_version", fields=["question", "snapshot"]),
            models.CheckConstraint(
                name="confirmation_has_a_time", condition=Q(confirmed_by=None) | Q(confirmed_at__isnull=False)
            ),
        ]


class RecheckSchedule(models.Model):
    study = models.OneToOneField(Study, models.PROTECT, primary_key=True, related_name="+")
    every_days = models.PositiveIntegerField()
    due_at = models.DateTimeField()

    class Meta:
        constraints = [models.CheckConstraint(name="recheck_at_most_daily", condition=Q(every_days__gte=1))]
