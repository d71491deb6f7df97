"""Uploaded files, between their preview and their import. See `civi.files.uploads`."""

from django.db import models
from django.utils import timezone

from civi.models.blobs import Blob
from civi.models.jobs import Job
from civi.models.studies import Member


class StagedUpload(models.Model):
    member = models.ForeignKey(Member, models.PROTECT, related_name="+")
    token = models.CharField(max_length=32, unique=True)
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="+", help_text="Its latest.")
    outcome = models.BinaryField(null=True, help_text="Its `Outcome`, packed.")
    used_at = models.DateTimeField(default=timezone.now)


class StagedFile(models.Model):
    upload = models.ForeignKey(StagedUpload, models.CASCADE, related_name="files")
    name = models.TextField()
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="+")
