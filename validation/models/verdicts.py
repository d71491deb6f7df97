"""Validators' verdicts."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from civi.frozen import Frozen
from civi.models import Member
from validation.models.questions import Question

CRITERIA = ("source_derivability", "concrete_consequence", "jurisdictional_precision", "source_attribution")
PASSED = Q(**dict.fromkeys(CRITERIA, True))


def criterion_label(criterion: str) -> str:
    return criterion.replace("_", " ").capitalize()


class Verdict(models.Model):
    """It is its validator's alone, and may change, until it is handed in."""

    question = models.ForeignKey(Question, models.PROTECT, related_name="verdicts", db_index=False)
    validator = models.ForeignKey(Member, models.PROTECT, related_name="verdicts", db_index=False)
    seat = models.PositiveSmallIntegerField()
    source_derivability = models.BooleanField()
    concrete_consequence = models.BooleanField()
    jurisdictional_precision = models.BooleanField()
    source_attribution = models.BooleanField()
    note = models.TextField(blank=True)
    seconds = models.FloatField(null=True, help_text="Time on screen. None for an imported verdict.")
    given_at = models.DateTimeField(default=timezone.now)
    handed_in_at = models.DateTimeField(null=True)

    frozen = Frozen(when="OLD.handed_in_at IS NOT NULL")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="verdict_once_per_validator", fields=["question", "validator"]),
            models.UniqueConstraint(name="verdict_once_per_seat", fields=["question", "seat"]),
            models.CheckConstraint(name="verdict_in_seat_1_or_2", condition=Q(seat__in=[1, 2])),
        ]
        indexes = [
            models.Index(name="verdicts_in_order_given", fields=["validator", "id"]),
            models.Index(name="verdicts_given_elsewhere", fields=["validator"], condition=Q(seconds=None)),
        ]

    @property
    def flags(self) -> list[str]:
        return [criterion for criterion in CRITERIA if not getattr(self, criterion)]

    @property
    def flag_labels(self) -> list[str]:
        return [criterion_label(criterion) for criterion in self.flags]
