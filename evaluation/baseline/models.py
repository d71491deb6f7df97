"""Baselines, the people who take them, and their answers. Nothing here holds a name, an address or a device."""

import secrets

from django.db import models
from django.db.models import Q
from django.utils import timezone

from civi.frozen import Frozen
from civi.models import Member
from evaluation.models import Subset
from validation.models import Question, Release

MAX_NAME = 120
MAX_PAGE_USED = 2000
CODE_PATTERN = r"p-[0-9a-f]{10}"


class Baseline(models.Model):
    release = models.ForeignKey(Release, models.PROTECT, related_name="baselines", db_index=False)
    subset = models.ForeignKey(Subset, models.PROTECT, related_name="baselines")
    name = models.CharField(max_length=MAX_NAME)
    imported = models.BooleanField(default=False, help_text="Its answers were gathered elsewhere, so it has no links.")
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="baseline_name_once_per_release", fields=["release", "name", "imported"])
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return self.url("participants")

    def url(self, route: str) -> str:
        return self.release.study.url(f"baseline:{route}", self.pk)

    @property
    def is_open(self) -> bool:
        return not self.imported and self.closed_at is None


class Briefing(models.Model):
    """One version of what participants are told and agree to."""

    baseline = models.ForeignKey(Baseline, models.PROTECT, related_name="briefings", db_index=False)
    version = models.PositiveIntegerField()
    information = models.TextField()
    consent = models.TextField()
    search_allowed = models.BooleanField(default=True)
    ai_allowed = models.BooleanField(default=False)
    written_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    written_at = models.DateTimeField(default=timezone.now)

    frozen = Frozen()

    class Meta:
        get_latest_by = "version"
        constraints = [models.UniqueConstraint(name="briefing_version_once", fields=["baseline", "version"])]


def new_code() -> str:
    return f"p-{secrets.token_hex(5)}"


COUNTED = Q(finished_at__isnull=False, withdrawn_at=None, excluded_because="")
"""The participants whose answers make the results."""


class Participant(models.Model):
    baseline = models.ForeignKey(Baseline, models.PROTECT, related_name="participants", db_index=False)
    pseudonym = models.CharField(max_length=MAX_NAME)
    code = models.CharField(
        max_length=12,
        default=new_code,
        help_text="Stands for them in exports and the audit log, because a pseudonym may be a real name.",
    )
    token_hash = models.CharField(max_length=64, blank=True, db_index=True, help_text="Empty while no link works.")
    order = models.JSONField(default=list, help_text="Question ids, as this person meets them.")
    briefing = models.ForeignKey(Briefing, models.PROTECT, null=True, related_name="participants")
    consented_at = models.DateTimeField(null=True)
    position = models.PositiveIntegerField(
        default=0, help_text="Where they resume: 0 is the practice question, and past the last question is the review."
    )
    finished_at = models.DateTimeField(null=True)
    stated_finished = models.BooleanField(null=True, help_text="What an imported file said, if anything.")
    withdrawn_at = models.DateTimeField(null=True)
    excluded_because = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="pseudonym_once_per_baseline", fields=["baseline", "pseudonym"]),
            models.UniqueConstraint(name="participant_code_once_per_baseline", fields=["baseline", "code"]),
            models.CheckConstraint(
                name="consent_names_its_version",
                condition=Q(briefing=None, consented_at=None) | Q(briefing__isnull=False, consented_at__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return self.pseudonym

    def get_absolute_url(self) -> str:
        return self.baseline.release.study.url("baseline:participant", self.pk)

    @property
    def status(self) -> str:
        if self.withdrawn_at:
            return "withdrawn"
        if self.excluded_because:
            return "excluded"
        if self.finished_at:
            return "finished"
        return "unfinished" if self.consented_at or self.baseline.imported else "not started"


class Response(models.Model):
    """A person's work on one question. Whether it is right is derived, by the function that scores models."""

    participant = models.ForeignKey(Participant, models.PROTECT, related_name="responses", db_index=False)
    question = models.ForeignKey(Question, models.PROTECT, related_name="human_responses")
    letters = models.CharField(max_length=8, blank=True, help_text="Sorted. Empty while it is unanswered.")
    page_used = models.TextField(blank=True)
    marked = models.BooleanField(default=False, help_text="For later.")
    seconds = models.FloatField(null=True)
    stamp = models.BigIntegerField(default=0, help_text="Orders edits, so that one that arrives late undoes nothing.")
    saved_at = models.DateTimeField(default=timezone.now)
    handed_in = models.BooleanField(default=False)

    frozen = Frozen(when="OLD.handed_in", deletable=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="response_once_per_participant", fields=["participant", "question"]),
            models.CheckConstraint(name="handed_in_response_has_letters", condition=~Q(handed_in=True, letters="")),
        ]
