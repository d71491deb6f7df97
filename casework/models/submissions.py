"""What was handed in, by a model or a person, and its grades."""

import json
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone

from casework.models.cases import Case, Key, StoredFile
from casework.models.runs import CaseAttempt
from civi.frozen import Frozen

_KEPT_WITH_ITS_SUBMISSION = Frozen(
    deletable_when="NOT EXISTS (SELECT 1 FROM casework_submission WHERE id = OLD.submission_id)"
)


class Submission(models.Model):
    """The frozen end of someone's work on a case, even where they handed nothing in."""

    class Ending(models.TextChoices):
        SUBMITTED = "submitted", "Handed in"
        STOPPED = "stopped", "Stopped without handing in"
        TIME = "time", "Ran out of time"
        STEPS = "steps", "Ran out of steps"
        CONTEXT = "context", "Ran out of context"

    case = models.ForeignKey(Case, models.PROTECT, related_name="submissions")
    attempt = models.OneToOneField(CaseAttempt, models.PROTECT, null=True, related_name="submission")
    ending = models.CharField(max_length=10, choices=Ending, default=Ending.SUBMITTED)
    answer_json = models.TextField(blank=True, help_text="As text, so that it is the same on every database.")
    file_count = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    frozen = Frozen(deletable_when="OLD.attempt_id IS NULL")  # A person may withdraw.

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="submission_has_an_answer_if_handed_in",
                condition=Q(ending="submitted") ^ Q(answer_json=""),
            )
        ]

    @cached_property
    def answer(self) -> Any:
        return json.loads(self.answer_json) if self.answer_json else None


class SubmissionFile(StoredFile):
    submission = models.ForeignKey(Submission, models.PROTECT, related_name="files", db_index=False)

    frozen = _KEPT_WITH_ITS_SUBMISSION

    class Meta:
        constraints = [models.UniqueConstraint(name="submission_file_once", fields=["submission", "path"])]


class Grade(models.Model):
    """A submission's latest grade counts, and the earlier ones stay. One without any is unscored."""

    class Status(models.TextChoices):
        PASSED = "passed"
        FAILED = "failed"
        INCOMPLETE = "incomplete"
        AWAITING_REVIEW = "awaiting_review"
        UNSCORED = "unscored"

    submission = models.ForeignKey(Submission, models.PROTECT, related_name="grades")
    key = models.ForeignKey(
        Key,
        models.PROTECT,
        null=True,
        related_name="grades",
        help_text="Perhaps a later revision's, for the same office.",
    )
    checks_hash = models.CharField(max_length=64, blank=True, help_text="Of the key and the checker's version.")
    status = models.CharField(max_length=15, choices=Status)
    score = models.FloatField(null=True, help_text="From 0 to 1. None while it is not known.")
    outcomes = models.JSONField(default=list, help_text="[id, required, passed] for each check. None is still open.")
    packed_details = models.BinaryField(default=bytes, help_text="What each check expected and found.")
    problem = models.TextField(blank=True, help_text="Why it is unscored, or what is wrong with its format.")
    created_at = models.DateTimeField(default=timezone.now)

    frozen = _KEPT_WITH_ITS_SUBMISSION
