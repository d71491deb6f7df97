"""Planted faults. A copy is no `Question` and a verdict on it no `Verdict`, so no query of either can return one."""

from copy import copy

from django.db import models

from civi.frozen import Frozen
from civi.models import Member
from civi.models.reviews import BlindReview
from curation.models import Jurisdiction
from validation.models.questions import Question
from validation.models.verdicts import Passes


class PlantedFault(models.Model):
    """A change to a question, which some validators are shown in its place, under its address and id."""

    class Kind(models.TextChoices):
        GOLD = "gold", "Wrong gold option"
        REFERENCE = "reference", "Wrong reference answer"
        PLACE = "place", "Another place"
        QUOTE = "quote", "Altered quote"

    class State(models.TextChoices):
        QUEUED = "queued", "Its verdicts are blind, and the original waits"
        CLOSED = "closed", "Handed in, so the original goes to other validators"
        RETURNED = "returned", "The original may also go to those who judged the copy"

    question = models.OneToOneField(Question, models.PROTECT, primary_key=True, related_name="planted_fault")
    kind = models.CharField(max_length=10, choices=Kind)
    changes = models.JSONField(help_text="The fields that differ. `place` holds a jurisdiction’s name and full name.")
    description = models.TextField()
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED.value)

    frozen = Frozen(except_for=("state",), deletable=True)

    def applied_to(self, original: Question) -> Question:
        """The copy, to be shown. Its jurisdiction has no row, so Django refuses to save it."""
        faulty, changes, place = copy(original), dict(self.changes), original.jurisdiction
        name, full_name = changes.pop("place", None) or (place.name, place.full_name)
        faulty.jurisdiction = Jurisdiction(name=name, title=full_name)
        vars(faulty).update(changes)
        return faulty


class PlantedVerdict(BlindReview, Passes):
    """One validator's judgement of a question's faulty copy."""

    question = models.ForeignKey(Question, models.PROTECT, related_name="planted_verdicts", db_index=False)
    validator = models.ForeignKey(Member, models.PROTECT, related_name="planted_verdicts")
    seat = None  # type: ignore[assignment]

    class Meta:
        constraints = [
            models.UniqueConstraint(name="planted_verdict_once_per_validator", fields=["question", "validator"])
        ]
