"""Grades of replies to open questions: a judge model's, and those of the people who audit it."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from civi.frozen import Frozen
from civi.models import Member
from evaluation.models.answers import Answer, Grade
from evaluation.models.calls import ModelCalls
from evaluation.models.runs import Run
from validation.models import Question, Release


class Judgement(ModelCalls):
    """A judge's grade of one reply.

    Kept for every judge that has graded the reply, so that going back to one costs nothing.
    """

    answer = models.ForeignKey(Answer, models.PROTECT, related_name="judgements", db_index=False)
    model = models.TextField()
    prompt_version = models.TextField()
    grade = models.CharField(max_length=10, choices=Grade)
    wrong_claim = models.TextField(blank=True, help_text="Only where the grade is wrong.")
    reason = models.TextField(blank=True)
    output = models.TextField(blank=True, help_text="Empty where the reply was, and no call was made.")
    prompt_tokens = models.PositiveIntegerField(null=True)
    completion_tokens = models.PositiveIntegerField(null=True)
    cost = models.FloatField(null=True, help_text="With failed calls that were charged.")
    served_by = models.TextField(blank=True)

    frozen = Frozen()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="reply_graded_once_per_judge", fields=["answer", "model"]),
            models.CheckConstraint(name="judgement_has_a_grade", condition=Q(grade__in=Grade.values)),
        ]


class UngradedReply(models.Model):
    """An imported reply to an open question. Its question is unscored until a judge turns it into an `Answer`."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="ungraded", db_index=False)
    question = models.ForeignKey(Question, models.PROTECT, related_name="+")
    reply = models.TextField()
    packed = models.BinaryField(help_text="As its `Trace` will have it.")
    fields = models.JSONField(help_text="Of its `Answer`.")

    class Meta:
        constraints = [models.UniqueConstraint(name="ungraded_reply_once_per_run", fields=["run", "question"])]


class JudgeAudit(models.Model):
    """Replies drawn at random for people to grade."""

    release = models.ForeignKey(Release, models.PROTECT, related_name="judge_audits")
    seed = models.BigIntegerField()
    population = models.PositiveIntegerField(help_text="How many replies it was drawn from.")
    sample = models.JSONField(help_text="Answer ids, in the order they are shown.")
    created_at = models.DateTimeField(default=timezone.now)

    frozen = Frozen()


class AuditGrade(models.Model):
    """A person's grade of a sampled reply. It measures the judge, and never changes a score."""

    answer = models.ForeignKey(Answer, models.PROTECT, related_name="audit_grades")
    grade = models.CharField(max_length=10, choices=Grade)
    by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    frozen = Frozen()
