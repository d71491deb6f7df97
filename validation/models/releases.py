"""Releases."""

from django.db import models
from django.utils import timezone

from civi.frozen import Frozen
from civi.languages import MAX_TAG_LENGTH
from civi.models import Member, Study
from validation.models.question_forms import QuestionList
from validation.models.questions import Question


class Release(QuestionList):
    study = models.ForeignKey(Study, models.PROTECT, related_name="releases")
    name = models.CharField(max_length=120)
    content_hash = models.CharField(max_length=64)
    questions: "models.ManyToManyField[Question, ReleasedQuestion]" = models.ManyToManyField(
        Question, through="ReleasedQuestion", related_name="releases"
    )
    frozen_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    frozen_at = models.DateTimeField(default=timezone.now)
    place_changes = models.PositiveIntegerField(default=0, help_text="Since it was frozen: see `FormerPlace`.")

    frozen = Frozen(except_for=("place_changes",))

    class Meta:
        constraints = [models.UniqueConstraint(name="release_name_once_per_study", fields=["study", "name"])]

    def __str__(self) -> str:
        return self.name


class ReleasedQuestion(models.Model):
    release = models.ForeignKey(Release, models.PROTECT, related_name="items")
    question = models.ForeignKey(Question, models.PROTECT, related_name="+")
    jurisdiction_name = models.TextField(help_text="As models and participants are told it, whatever is renamed later.")
    language = models.CharField(max_length=MAX_TAG_LENGTH, blank=True, default="", help_text="The question’s, then.")

    frozen = Frozen()

    class Meta:
        constraints = [models.UniqueConstraint(name="question_once_per_release", fields=["release", "question"])]
