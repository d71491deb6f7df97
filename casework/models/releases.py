"""Releases of cases."""

from django.db import models
from django.utils import timezone

from casework.models.cases import Case
from civi.frozen import Frozen
from civi.models import Member, Study


class CaseRelease(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="case_releases", db_index=False)
    name = models.CharField(max_length=120)
    content_hash = models.CharField(max_length=64)
    size = models.PositiveIntegerField()
    cases: "models.ManyToManyField[Case, ReleasedCase]" = models.ManyToManyField(
        Case, through="ReleasedCase", related_name="releases"
    )
    frozen_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    frozen_at = models.DateTimeField(default=timezone.now)

    frozen = Frozen()

    class Meta:
        constraints = [models.UniqueConstraint(name="case_release_name_once_per_study", fields=["study", "name"])]

    def __str__(self) -> str:
        return self.name


class ReleasedCase(models.Model):
    release = models.ForeignKey(CaseRelease, models.PROTECT, related_name="items")
    case = models.ForeignKey(Case, models.PROTECT, related_name="+")
    reviewed_here = models.BooleanField(default=False, help_text="Two validators of this study accepted it.")

    frozen = Frozen()

    class Meta:
        constraints = [models.UniqueConstraint(name="case_once_per_release", fields=["release", "case"])]
