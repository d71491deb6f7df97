"""Who judges what. `validation.judging.assigning` keeps these rows in step with questions, members and verdicts."""

from django.db import models
from django.db.models import F, Q

from civi.models import Member, Study
from curation.models import Cell, Page
from validation.models.questions import Question


class Roster(models.Model):
    """A study's validators and totals, as of the last time that its questions were assigned, and its checks on them."""

    study = models.OneToOneField(Study, models.PROTECT, primary_key=True, related_name="+")
    validators = models.JSONField(default=list)
    row_counts = models.JSONField(default=list, help_text="Of questions and imported verdicts, to detect changes.")
    questions = models.PositiveIntegerField(default=0, help_text="Those that need verdicts.")
    decided = models.PositiveIntegerField(default=0, help_text="Those of them with both verdicts handed in.")
    vacancies = models.PositiveIntegerField(default=0, help_text="Verdicts that there is nobody to give.")
    calibrating = models.BooleanField(default=False, help_text="Validators do the calibration round before judging.")
    planted_percent = models.PositiveSmallIntegerField(default=0, help_text="Of each queue.")
    planted_up_to = models.BigIntegerField(default=0, help_text="The last question that was in a draw for planting.")
    set_aside = models.PositiveIntegerField(default=0, help_text="Originals that too few validators are left to judge.")


class Share(models.Model):
    """One validator's questions in one cell, which are handed in together. The counts are denormalised for speed."""

    validator = models.ForeignKey(Member, models.PROTECT, related_name="shares", db_index=False)
    cell = models.ForeignKey(Cell, models.CASCADE, related_name="+")
    assigned = models.PositiveIntegerField(default=0)
    judged = models.PositiveIntegerField(default=0)
    handed_in = models.PositiveIntegerField(default=0)
    edition = models.PositiveIntegerField(default=0, help_text="Rises whenever faults may have been planted.")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="share_once_per_cell", fields=["validator", "cell"]),
            models.CheckConstraint(
                name="share_counts_ordered", condition=Q(handed_in__lte=F("judged"), judged__lte=F("assigned"))
            ),
        ]

    @property
    def left(self) -> int:
        return self.assigned - self.judged

    @property
    def is_ready(self) -> bool:
        return self.handed_in < self.judged == self.assigned


class Assignment(models.Model):
    """One question in one validator's queue."""

    share = models.ForeignKey(Share, models.CASCADE, related_name="assignments", db_index=False)
    question = models.ForeignKey(Question, models.PROTECT, related_name="assignments", db_index=False)
    page = models.ForeignKey(Page, models.PROTECT, related_name="+", db_index=False, help_text="Orders the queue.")
    skipped = models.BooleanField(default=False)
    version = models.PositiveIntegerField(default=0, help_text="An optimistic lock on the validator's verdict.")
    planted = models.BooleanField(default=False, help_text="The validator is shown the question’s faulty copy.")
    first_planted_in = models.PositiveIntegerField(default=0, help_text="An edition of the share, or 0.")
    reworded_in = models.PositiveIntegerField(default=0, help_text="The edition since which it reads as it does now.")

    class Meta:
        constraints = [models.UniqueConstraint(name="question_once_per_share", fields=["question", "share"])]
        indexes = [models.Index(name="queue_order", fields=["share", "page", "question"])]
