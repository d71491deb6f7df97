"""What each curator says of a page and of a cell."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from civi.models import Member
from curation.models.pages import Page, Snapshot
from curation.models.places import Cell

PAGE_CRITERIA = {
    "authoritative": "Authoritative source",
    "substantive": "Substantive content",
    "relevant": "Resident relevance",
    "unrestricted": "No AI-use restriction",
}


class Opinion(models.Model):
    """One curator's own. The page's status is the team's decision. A criterion left open is None."""

    class Reason(models.TextChoices):
        WEAKER = "weaker", "Others are stronger"
        DUPLICATE = "duplicate", "Duplicate"
        OFF_TOPIC = "off-topic", "Outside this cell"
        UNAVAILABLE = "unavailable", "Gone or unreadable"

    page = models.ForeignKey(Page, models.PROTECT, related_name="opinions", db_index=False)
    curator = models.ForeignKey(Member, models.PROTECT, related_name="+")
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, null=True, related_name="+", help_text="The one on screen.")
    choice = models.CharField(max_length=10, choices=Page.Status)
    authoritative = models.BooleanField(null=True)
    substantive = models.BooleanField(null=True)
    relevant = models.BooleanField(null=True)
    unrestricted = models.BooleanField(null=True)
    reason = models.CharField(max_length=12, choices=Reason, blank=True, help_text="For rejecting, beyond criteria.")
    note = models.TextField(blank=True)
    given_at = models.DateTimeField(default=timezone.now)
    version = models.PositiveIntegerField(db_default=0, default=0, help_text="An optimistic lock on the opinion.")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="opinion_once_per_curator", fields=["page", "curator"]),
            models.CheckConstraint(
                name="selecting_needs_every_criterion",
                condition=~Q(choice="selected")
                | Q(**dict.fromkeys(PAGE_CRITERIA, True), **{f"{name}__isnull": False for name in PAGE_CRITERIA}),
            ),
        ]

    @property
    def failed(self) -> list[str]:
        return [label for name, label in PAGE_CRITERIA.items() if getattr(self, name) is False]

    @property
    def grounds(self) -> str:
        failures = [f"Fails “{label}”" for label in self.failed]
        return "; ".join([*failures, self.get_reason_display()] if self.reason else failures)


class SignOff(models.Model):
    """A curator's approval of a cell's selection. It stands while the cell's fingerprint is the one that was signed."""

    cell = models.ForeignKey(Cell, models.PROTECT, related_name="sign_offs", db_index=False)
    curator = models.ForeignKey(Member, models.PROTECT, related_name="+")
    fingerprint = models.CharField(max_length=64)
    signed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(name="sign_off_once_per_curator", fields=["cell", "curator"])]
