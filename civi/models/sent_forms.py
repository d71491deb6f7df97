"""The record of forms that were sent, which `civi.idempotency` keeps."""

from django.db import models
from django.utils import timezone


class SentForm(models.Model):
    digest = models.CharField(max_length=64, primary_key=True, help_text="Of the form's key, address and contents.")
    reply = models.TextField(blank=True, help_text="Encrypted. Empty while it is being made, and after a day.")
    sent_at = models.DateTimeField(default=timezone.now, db_index=True)
