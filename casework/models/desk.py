"""A person's work on a case, until and after they hand it in."""

from django.db import models
from django.utils import timezone

from casework.models.cases import Case
from casework.models.submissions import Submission
from civi.models import Blob


class Draft(models.Model):
    """What one person has typed and uploaded for a case. A review or a baseline says whose it is."""

    case = models.ForeignKey(
        Case, models.PROTECT, null=True, related_name="drafts", help_text="None while it is only tried."
    )
    fields = models.JSONField(default=dict, help_text="What is typed in each field of the form, as JSON text.")
    version = models.PositiveIntegerField(default=0, help_text="An optimistic lock on the fields.")
    periods = models.JSONField(default=list, help_text="[start, end] of each period at work, in seconds since 1970.")
    seconds = models.FloatField(default=0, help_text="The length of the periods together.")
    submission = models.OneToOneField(Submission, models.PROTECT, null=True, related_name="draft")
    created_at = models.DateTimeField(default=timezone.now)


class DraftFile(models.Model):
    """An upload, which is handed in with the answer."""

    draft = models.ForeignKey(Draft, models.PROTECT, related_name="files", db_index=False)
    path = models.TextField()
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(name="draft_file_once", fields=["draft", "path"])]
