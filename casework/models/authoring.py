"""Cases that are being written in the browser."""

from django.db import models
from django.utils import timezone

from casework.models.cases import Case
from casework.models.desk import Draft
from civi.models import Blob, Member


class CaseDraft(models.Model):
    """One author's unfinished case or repair. Nobody else sees it, and it is closed but never deleted."""

    author = models.ForeignKey(Member, models.PROTECT, related_name="case_drafts")
    base = models.ForeignKey(Case, models.PROTECT, null=True, related_name="+", help_text="The revision it repairs.")
    items = models.JSONField(default=list, help_text="Its fields and checks, in order.")
    typed = models.JSONField(default=dict, help_text="The text of each input, by name, valid or not.")
    version = models.PositiveIntegerField(default=0)
    trial = models.OneToOneField(Draft, models.PROTECT, null=True, related_name="+")
    stored_as = models.ForeignKey(Case, models.PROTECT, null=True, related_name="+")
    changed_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)

    @property
    def title(self) -> str:
        return self.typed.get("title", "").strip() or "Untitled case"


class CaseDraftFile(models.Model):
    draft = models.ForeignKey(CaseDraft, models.PROTECT, related_name="files", db_index=False)
    path = models.TextField(help_text="Within the packet, so an example to hand in is below private/reference/.")
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(name="case_draft_file_once", fields=["draft", "path"])]
