"""What a study's researchers are told on its home, and through the webhook."""

import uuid

from django.db import models
from django.utils import timezone

from civi.models.studies import Study


class Alert(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="alerts", db_index=False)
    event = models.CharField(max_length=30)
    subject = models.BigIntegerField(help_text="The id of what it is about, by which it is raised only once.")
    title = models.TextField()
    summary = models.TextField()
    path = models.TextField(help_text="Of the page that shows more.")
    data = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    dismissed = models.BooleanField(default=False)

    delivery_id = models.UUIDField(default=uuid.uuid4, help_text="The same in every attempt.")
    attempts = models.PositiveIntegerField(default=0)
    send_at = models.DateTimeField(default=timezone.now, help_text="The end of its back-off.")
    sent_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="alert_raised_once", fields=["study", "event", "subject"])]
