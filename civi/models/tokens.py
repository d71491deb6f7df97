"""Personal tokens for the HTTP API."""

from django.db import models
from django.utils import timezone

from civi.models.studies import Person


class ApiToken(models.Model):
    """A person's token for the HTTP API.

    Only its hash is kept. It has no roles of its own: each request looks up its person's.
    """

    person = models.ForeignKey(Person, models.PROTECT, related_name="api_tokens")
    name = models.CharField(max_length=120)
    token_hash = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
