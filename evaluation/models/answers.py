"""Answers, their evidence and their diagnoses."""

from typing import Any

from django.db import models
from django.utils import timezone

from civi.frozen import Frozen
from evaluation.models.calls import ModelCalls
from evaluation.models.runs import Run
from validation.models import Question

SCORE_FIELDS = ("rule_letters", "extractor_letters", "corrected_letters", "letters", "correct")


class Grade(models.TextChoices):
    """The grade of a reply to an open question. Only a right one counts as correct."""

    RIGHT = "right"
    INCOMPLETE = "incomplete"
    WRONG = "wrong"
    DECLINED = "declined"


class Answer(ModelCalls):
    """A row exists only for a finished reply, so an outage leaves its question unscored, never wrong."""

    class SearchWarning(models.TextChoices):
        NO_TEXT = "no-text", "Every result of a search came without text"
        OWN_SEARCH = "own-search", "The provider attached sources though no search was made"

    run = models.ForeignKey(Run, models.PROTECT, related_name="answers", db_index=False)
    question = models.ForeignKey(Question, models.PROTECT, related_name="answers")
    searched = models.BooleanField(null=True, help_text="None where the system does not say.")
    search_warning = models.CharField(max_length=10, choices=SearchWarning, blank=True, default="")
    cut_off = models.BooleanField(default=False, help_text="At the token limit.")
    prompt_tokens = models.PositiveIntegerField(null=True)
    completion_tokens = models.PositiveIntegerField(null=True)
    cost = models.FloatField(null=True, help_text="Of its model, search and extractor calls, later ones included.")
    seconds = models.FloatField(null=True)
    served_by = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    # Each reading is sorted letters, "" for no selection, or None where that reader has none to give.
    rule_letters = models.CharField(max_length=8, null=True)  # noqa: DJ001
    extractor_letters = models.CharField(max_length=8, null=True)  # noqa: DJ001
    corrected_letters = models.CharField(max_length=8, null=True)  # noqa: DJ001
    letters = models.CharField(max_length=8, null=True, help_text="The reading that decides.")  # noqa: DJ001
    # A reply to an open question has no letters, and is stored only once it has a grade.
    grade = models.CharField(max_length=10, choices=Grade, null=True, help_text="By its run’s judge.")  # noqa: DJ001
    correct = models.BooleanField()

    cited = models.JSONField(default=list, help_text="Unique URLs.")
    retrieved_pages = models.BinaryField(
        null=True, default=bytes, help_text="`page_digests` of what it retrieved. None where the system does not say."
    )

    frozen = Frozen(except_for=(*SCORE_FIELDS, "grade", "cost"))

    class Meta:
        constraints = [models.UniqueConstraint(name="answer_once_per_run", fields=["run", "question"])]

    @property
    def judgement(self) -> Any:
        """The `Judgement` that decides its grade, or None. For many answers, prefetch `judgements` and `run`."""
        judgements = self.judgements.all() if self.grade else []
        return next((judgement for judgement in judgements if judgement.model == self.run.judge), None)


class Trace(models.Model):
    """The database keeps an index of each reply's words: see `evaluation.results.reply_search`."""

    answer = models.OneToOneField(Answer, models.PROTECT, primary_key=True, related_name="trace")
    reply = models.TextField()
    packed = models.BinaryField(help_text="`Episode.trace()`. An imported answer has only `retrieved`.")

    frozen = Frozen()


class Diagnosis(models.Model):
    """The evidence for a failure's ARISE mode. The mode itself is derived, so rescoring moves it."""

    answer = models.OneToOneField(Answer, models.PROTECT, primary_key=True, related_name="diagnosis")
    injected = models.OneToOneField(Answer, models.PROTECT, related_name="diagnoses_for")
    gold_retrieved = models.BooleanField(null=True, help_text="None where the system does not say what it retrieved.")
    gold_cited = models.BooleanField()
    evidence_shown = models.BooleanField(null=True, help_text="None without a quote, or without logged excerpts.")
