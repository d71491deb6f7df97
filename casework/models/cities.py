"""A study's city bundles, and the uploads from which they are built."""

from django.db import models
from django.utils import timezone

from casework.models.cases import StoredFile
from civi.frozen import Frozen
from civi.models import Blob, Job, Member, Study


class CityBundle(models.Model):
    """One revision of a city's bundle. Building the city from other input makes a new revision."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="city_bundles", db_index=False)
    name = models.CharField(max_length=80)
    code = models.CharField(max_length=80, help_text="The name as a slug, which the city's revisions share.")
    revision = models.PositiveIntegerField(default=1)
    digest = models.CharField(max_length=64, help_text="Of its manifest, which holds the other files' hashes.")
    manifest = models.JSONField(help_text="A copy, for lists.")
    file_count = models.PositiveIntegerField()
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    frozen = Frozen()

    class Meta:
        constraints = [models.UniqueConstraint(name="city_revision_once", fields=["study", "code", "revision"])]

    def __str__(self) -> str:
        return self.name


class CityFile(StoredFile):
    bundle = models.ForeignKey(CityBundle, models.PROTECT, related_name="files", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(name="city_file_once", fields=["bundle", "path"])]


class CityDraft(models.Model):
    """Uploaded files and a curator's choices. The files hold addresses, so they go once the bundle is built."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="city_drafts")
    name = models.CharField(max_length=80)
    choices = models.JSONField(default=dict)
    findings = models.JSONField(default=dict, help_text="What the last reading of the files found.")
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="+", help_text="Its latest.")
    bundle = models.ForeignKey(CityBundle, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)


class CityDraftFile(models.Model):
    draft = models.ForeignKey(CityDraft, models.CASCADE, related_name="files")
    role = models.CharField(max_length=20)
    name = models.TextField()
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="+")
