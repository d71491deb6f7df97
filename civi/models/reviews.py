"""What every kind of double-blind review stores."""

from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone

from civi.frozen import Frozen


class BlindReview(models.Model):
    """One of the two independent reviews of a subject. It is private, and may change, until it is handed in.

    A subclass adds the judgement, a foreign key to its subject, one named `validator` to `Member`, and
    `seat_constraints` to its `Meta`. The rules are in `civi.reviewing`.
    """

    seat = models.PositiveSmallIntegerField()
    note = models.TextField(blank=True)
    seconds = models.FloatField(null=True, help_text="Time on screen. None if it was imported.")
    given_at = models.DateTimeField(default=timezone.now)
    handed_in_at = models.DateTimeField(null=True)

    frozen = Frozen(when="OLD.handed_in_at IS NOT NULL")

    class Meta:
        abstract = True


def seat_constraints(prefix: str, *, subject: str) -> list[Any]:
    """Constraints that allow two reviews of a subject, by different people. `subject` names the foreign key."""
    return [
        models.UniqueConstraint(name=f"{prefix}_once_per_validator", fields=[subject, "validator"]),
        models.UniqueConstraint(name=f"{prefix}_once_per_seat", fields=[subject, "seat"]),
        models.CheckConstraint(name=f"{prefix}_in_seat_1_or_2", condition=Q(seat__in=[1, 2])),
    ]
