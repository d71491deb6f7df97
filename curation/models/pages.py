"""Candidate pages and what they said when they were fetched."""

import hashlib

from django.db import models
from django.db.models import Q
from django.utils import timezone

from civi.addresses import page_key
from civi.frozen import Frozen
from civi.languages import MAX_TAG_LENGTH
from civi.models import Member, Study
from curation.models.places import Cell, Institution

_PROBLEM_LABELS = {
    "needs-javascript": "Needs JavaScript",
    "robots": "Barred by robots.txt",
    "maintenance": "Site is down",
    "redirected": "Redirected away",
    "certificate": "Bad certificate",
}


def address_key(url: str) -> str:
    """A hash of `page_key`: equal for two spellings of one page, and short enough for any index."""
    return hashlib.sha256(page_key(url).encode()).hexdigest()


class Page(models.Model):
    class Status(models.TextChoices):
        CANDIDATE = "candidate"
        SELECTED = "selected"
        REJECTED = "rejected"

    study = models.ForeignKey(Study, models.PROTECT, related_name="pages")
    cell = models.ForeignKey(Cell, models.PROTECT, related_name="pages")
    institution = models.ForeignKey(Institution, models.PROTECT, related_name="pages")
    url = models.TextField()
    key = models.CharField(max_length=64, help_text="`address_key(url)`.")
    title = models.TextField(blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.CANDIDATE)
    snapshot = models.ForeignKey("Snapshot", models.PROTECT, null=True, related_name="+", help_text="The latest.")
    checked_at = models.DateTimeField(null=True, help_text="When its text was last got, or failed to be.")
    problem = models.CharField(max_length=30, blank=True, help_text="Why that failed, as a short code.")
    problem_detail = models.TextField(blank=True)
    added_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    added_at = models.DateTimeField(default=timezone.now)
    final_key = models.CharField(max_length=64, blank=True, help_text="The key of where it redirects, if it does.")
    revision = models.PositiveIntegerField(default=0, help_text="Counts changes of the decision.")
    decided_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    restrictions = models.JSONField(default=dict, help_text="On AI use, as last seen: they change without the text.")
    language = models.CharField(max_length=MAX_TAG_LENGTH, blank=True, default="", help_text="A BCP 47 tag.")

    class Meta:
        constraints = [models.UniqueConstraint(name="page_once_per_study", fields=["study", "key"])]
        indexes = [
            # The grid is counted from this index alone.
            models.Index(name="page_tally", fields=["cell", "status", "snapshot", "institution", "problem"]),
            models.Index(name="page_by_status", fields=["study", "status"]),
            models.Index(name="page_by_redirect", fields=["study", "final_key"]),
        ]

    def __str__(self) -> str:
        return self.title or self.url

    @property
    def problem_label(self) -> str:
        return _PROBLEM_LABELS.get(self.problem) or self.problem.replace("-", " ").capitalize()


IN_PLAY = ~Q(status=Page.Status.REJECTED)
NEEDS_FETCHING = IN_PLAY & (Q(snapshot=None) | ~Q(problem=""))


class Snapshot(models.Model):
    class Method(models.TextChoices):
        FETCH = "fetch", "Fetched"
        FILE = "file", "Saved file"
        TEXT = "text", "Pasted or imported text"
        BROWSER = "browser", "Sent from a browser"
        EXA = "exa", "Exa’s copy"

    page = models.ForeignKey(Page, models.PROTECT, related_name="snapshots")
    version = models.PositiveIntegerField()
    method = models.CharField(max_length=10, choices=Method)
    final_url = models.TextField(help_text="Where redirects led.")
    sha256 = models.CharField(max_length=64, help_text="Of the text.")
    words = models.PositiveIntegerField()
    taken_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    taken_at = models.DateTimeField(default=timezone.now)
    title = models.TextField(blank=True)
    signals = models.JSONField(default=dict, help_text="Evidence for curators' hints.")
    # Last, because SQLite reads through a row's long values to reach the columns after them. Lists defer these.
    structure = models.JSONField(default=list)
    text = models.TextField()

    frozen = Frozen()

    class Meta:
        constraints = [models.UniqueConstraint(name="snapshot_version_once", fields=["page", "version"])]


class SnapshotBody(models.Model):
    """The bytes that a snapshot was made from. They are never served."""

    snapshot = models.OneToOneField(Snapshot, models.PROTECT, primary_key=True, related_name="body")
    links = models.JSONField(default=list)
    compressed = models.BinaryField()

    frozen = Frozen()
