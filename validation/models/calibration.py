"""The calibration round."""

from django.db import models
from django.utils import timezone

from civi.frozen import Frozen
from civi.models import Member
from validation.models.questions import Question
from validation.models.verdicts import Passes


class CalibrationQuestion(Passes):
    """A question of the round, with the verdict that a lead expects."""

    question = models.OneToOneField(Question, models.PROTECT, related_name="calibration")
    explanation = models.TextField()
    judged_before = models.BooleanField(help_text="It had its verdicts already, which no feedback can have swayed.")


class CalibrationVerdict(Passes):
    """A validator's one try, given before the feedback. It decides nothing about the question."""

    item = models.ForeignKey(CalibrationQuestion, models.PROTECT, related_name="verdicts", db_index=False)
    validator = models.ForeignKey(Member, models.PROTECT, related_name="calibration_verdicts")
    note = models.TextField(blank=True)
    given_at = models.DateTimeField(default=timezone.now)

    frozen = Frozen()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="calibration_verdict_once_per_validator", fields=["item", "validator"])
        ]
