"""The entry link of a baseline with paid participants, and the platform's ids that it has admitted."""

import secrets

from django.db import models

MAX_PLATFORM_ID = 128


def _new_slug() -> str:
    return secrets.token_hex(12)


def _new_hash_key() -> str:
    return secrets.token_hex(32)


class EntryLink(models.Model):
    slug = models.CharField(max_length=24, unique=True, default=_new_slug)
    places = models.PositiveIntegerField()
    completion_code = models.CharField(max_length=100, blank=True)
    completion_url = models.URLField(max_length=500, blank=True)
    hash_key = models.CharField(
        max_length=64,
        default=_new_hash_key,
        help_text="Kept here and not in the settings, so that the hashes still match in a backup restored elsewhere.",
    )


class Admission(models.Model):
    """The only place that holds a platform's id. After a withdrawal it has just the hash, and nothing points at it."""

    entry_link = models.ForeignKey(EntryLink, models.CASCADE, related_name="admissions")
    id_hash = models.CharField(max_length=64, unique=True)
    platform_id = models.CharField(max_length=MAX_PLATFORM_ID, blank=True)
    redirected = models.BooleanField(default=False, help_text="To the completion address, which happens once.")
