"""Validators' verdicts."""

from django.db import models
from django.db.models import Q

from civi.models import Member
from civi.models.reviews import BlindReview, seat_constraints
from validation.models.questions import Question

CRITERIA = ("source_derivability", "concrete_consequence", "jurisdictional_precision", "source_attribution")
PASSED = Q(**dict.fromkeys(CRITERIA, True))


def criterion_label(criterion: str) -> str:
    return criterion.replace("_", " ").capitalize()


class Passes(models.Model):
    """Whether a question passes each criterion."""

    source_derivability = models.BooleanField()
    concrete_consequence = models.BooleanField()
    jurisdictional_precision = models.BooleanField()
    source_attribution = models.BooleanField()

    class Meta:
        abstract = True

    @property
    def flags(self) -> list[str]:
        return [criterion for criterion in CRITERIA if not getattr(self, criterion)]

    @property
    def flag_labels(self) -> list[str]:
        return [criterion_label(criterion) for criterion in self.flags]


class Verdict(BlindReview, Passes):
    """One validator's judgement of one question: whether it passes each criterion."""

    question = models.ForeignKey(Question, models.PROTECT, related_name="verdicts", db_index=False)
    validator = models.ForeignKey(Member, models.PROTECT, related_name="verdicts", db_index=False)

    class Meta:
        constraints = seat_constraints("verdict", subject="question")
        indexes = [
            models.Index(name="verdicts_in_order_given", fields=["validator", "id"]),
            models.Index(name="verdicts_given_elsewhere", fields=["validator"], condition=Q(seconds=None)),
        ]
