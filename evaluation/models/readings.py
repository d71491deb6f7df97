"""Readings of a reply by an extractor model or by a researcher. An answer's letters are derived from them."""

from django.db import models
from django.utils import timezone

from civi.frozen import Frozen
from civi.models import Member
from evaluation.models.answers import Answer
from evaluation.models.calls import ModelCalls
from validation.models import Release


class Extraction(ModelCalls):
    """An extractor model's reading of one reply.

    Kept for every extractor that has read the reply, so that going back to one costs nothing.
    """

    answer = models.ForeignKey(Answer, models.PROTECT, related_name="extractions", db_index=False)
    model = models.TextField()
    letters = models.CharField(max_length=8, blank=True)
    output = models.TextField(blank=True, help_text="Empty where the reply was, and no call was made.")
    prompt_tokens = models.PositiveIntegerField(null=True)
    completion_tokens = models.PositiveIntegerField(null=True)
    cost = models.FloatField(null=True, help_text="With failed calls that were charged.")
    served_by = models.TextField(blank=True)

    frozen = Frozen()

    class Meta:
        constraints = [models.UniqueConstraint(name="reply_read_once_per_extractor", fields=["answer", "model"])]


class ReadingAudit(models.Model):
    """The replies drawn for a researcher to check, as lists of answer ids in the order they are shown."""

    release = models.ForeignKey(Release, models.PROTECT, related_name="reading_audits")
    seed = models.BigIntegerField()
    population = models.PositiveIntegerField(help_text="How many replies it was drawn from.")
    doubtful = models.JSONField(help_text="Every reply on which the readers differed or gave no reading.")
    sample = models.JSONField(help_text="Drawn from all replies alike, so only it estimates how often readings hold.")
    created_at = models.DateTimeField(default=timezone.now)

    frozen = Frozen()


class ReadingCheck(models.Model):
    """What a researcher read in a reply. An answer's latest check decides its letters."""

    answer = models.ForeignKey(Answer, models.PROTECT, related_name="checks")
    machine_letters = models.CharField(max_length=8, blank=True, help_text="The reading that was being checked.")
    letters = models.CharField(max_length=8, blank=True)
    by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    frozen = Frozen()
