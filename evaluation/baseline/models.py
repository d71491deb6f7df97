"""Baselines, the people who take them, and their answers. Nothing here holds a name, an address or a device."""

import random
from collections import Counter
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy

from civi.frozen import Frozen
from civi.models import Study
from civi.models.participants import MAX_NAME, AbstractBaseline, AbstractBriefing, AbstractParticipant, Attention
from civi.models.participants import new_code as new_code  # The first migration names it here.
from evaluation.baseline import _attention, wording
from evaluation.models import Subset
from validation.models import Question, Release

MAX_PAGE_USED = 2000


class Baseline(AbstractBaseline):
    release = models.ForeignKey(Release, models.PROTECT, related_name="baselines", db_index=False)
    subset = models.ForeignKey(Subset, models.PROTECT, related_name="baselines")
    chosen = models.BooleanField(default=False, help_text="As the one that the release's results report.")
    first_name = models.CharField(max_length=MAX_NAME, blank=True, help_text="If renamed. Files may still use it.")
    attention_items = models.PositiveIntegerField(default=0, help_text="How many each new participant is given.")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="baseline_name_once_per_release", fields=["release", "name", "imported"]),
            models.UniqueConstraint(
                name="one_chosen_baseline_per_release", fields=["release"], condition=Q(chosen=True)
            ),
        ]

    def get_absolute_url(self) -> str:
        return self.url("participants")

    def url(self, route: str) -> str:
        return self.release.study.url(f"baseline:{route}", self.pk)

    @property
    def study(self) -> Study:
        return self.release.study

    def default_information(self) -> str:
        return wording.default_information(self.subset.size)

    def attention(self) -> dict[int, Attention]:
        ticked = AttentionResponse.objects.filter(participant__baseline=self).exclude(letters="")
        rows = list(ticked.values_list("participant", "item", "letters"))
        failed = Counter(pk for pk, item, letters in rows if letters != _attention.ANSWERS[item])
        return {pk: Attention(answered, failed[pk]) for pk, answered in Counter(row[0] for row in rows).items()}

    @cached_property
    def _question_ids(self) -> list[int]:
        return sorted(self.subset.questions.values_list("pk", flat=True))


class Briefing(AbstractBriefing):
    baseline = models.ForeignKey(Baseline, models.PROTECT, related_name="briefings", db_index=False)
    search_allowed = models.BooleanField(default=True)
    ai_allowed = models.BooleanField(default=False)

    how_to_finish = gettext_lazy("To finish, answer every question. If you are not sure, give your best guess.")

    class Meta(AbstractBriefing.Meta):
        constraints = [models.UniqueConstraint(name="briefing_version_once", fields=["baseline", "version"])]


class Participant(AbstractParticipant):
    baseline = models.ForeignKey(Baseline, models.PROTECT, related_name="participants", db_index=False)
    order = models.JSONField(default=list, help_text="Question ids as they meet them. An attention item’s is negative.")
    briefing = models.ForeignKey(Briefing, models.PROTECT, null=True, related_name="participants")
    position = models.PositiveIntegerField(
        default=0, help_text="Where they resume: 0 is the practice question, and past the last question is the review."
    )
    stated_finished = models.BooleanField(null=True, help_text="What an imported file said, if anything.")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="pseudonym_once_per_baseline", fields=["baseline", "pseudonym"]),
            models.UniqueConstraint(name="participant_code_once_per_baseline", fields=["baseline", "code"]),
            models.CheckConstraint(
                name="consent_names_its_version",
                condition=Q(briefing=None, consented_at=None) | Q(briefing__isnull=False, consented_at__isnull=False),
            ),
        ]

    def get_absolute_url(self) -> str:
        return self.baseline.release.study.url("baseline:participant", self.pk)

    @property
    def phase(self) -> str:
        return "practice" if super().phase == "answering" and not self.position else super().phase

    def assign_work(self) -> None:
        questions = self.baseline._question_ids
        shuffled = random.Random(self.code).sample(questions, len(questions))
        self.order = _attention.mixed_in(shuffled, self.baseline.attention_items, self.code)

    def response_to(self, asked: int) -> "AbstractResponse":
        """Their response to a question or an attention item, by its id in their order.

        It is unsaved if they have none.
        """
        model: Any = Response if asked > 0 else AttentionResponse
        key = {"participant_id": self.pk, "question_id" if asked > 0 else "item": asked}
        return (self.pk and next(iter(model.objects.filter(**key)), None)) or model(**key)

    def ticks(self) -> dict[int, tuple[str, bool]]:
        """The letters, and whether it is marked for later, by id in their order."""
        rows = list(self.responses.values_list("question", "letters", "marked"))
        if min(self.order, default=0) < 0:
            rows += self.attention_responses.values_list("item", "letters", "marked")
        return {asked: (letters, marked) for asked, letters, marked in rows}

    def delete_work(self) -> None:
        Participant.objects.filter(pk=self.pk).update(order=[], position=0)
        self.responses.all().delete()
        self.attention_responses.all().delete()

    def copies(self) -> "models.QuerySet[Participant]":
        """Another study's rows only if they came later, so that importing a code gives no power over its source."""
        same = Participant.objects.filter(code=self.code).exclude(pk=self.pk)
        return same.filter(Q(baseline__release__study=self.baseline.study) | Q(pk__gt=self.pk))


class Withdrawal(models.Model):
    """All that is kept of someone who withdrew from a baseline that was then removed, so that no import adds them."""

    key = models.CharField(max_length=64, primary_key=True, help_text="Their code, or a hash of their name in files.")


class AbstractResponse(models.Model):
    """The form of one question or attention item, as it was last saved."""

    letters = models.CharField(max_length=8, blank=True, help_text="Sorted. Empty while it is unanswered.")
    page_used = models.TextField(blank=True)
    marked = models.BooleanField(default=False, help_text="For later.")
    seconds = models.FloatField(null=True)
    stamp = models.BigIntegerField(default=0, help_text="When it was last edited, in milliseconds since 1970.")
    saved_at = models.DateTimeField(default=timezone.now)
    version = models.PositiveIntegerField(db_default=0, default=0, help_text="An optimistic lock on the answer.")

    class Meta:
        abstract = True


class Response(AbstractResponse):
    """A person's work on one question. Whether it is right is derived, by the function that scores models."""

    participant = models.ForeignKey(Participant, models.PROTECT, related_name="responses", db_index=False)
    question = models.ForeignKey(Question, models.PROTECT, related_name="human_responses")
    handed_in = models.BooleanField(default=False)

    frozen = Frozen(when="OLD.handed_in", deletable=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="response_once_per_participant", fields=["participant", "question"]),
            models.CheckConstraint(name="handed_in_response_has_letters", condition=~Q(handed_in=True, letters="")),
        ]


class AttentionResponse(AbstractResponse):
    """A participant's answer to an attention check.

    In a table of its own, so that no score, time or export of the questions can count it.
    """

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="attention_responses", db_index=False)
    item = models.IntegerField(help_text="Its id in the participant’s order.")

    class Meta:
        constraints = [models.UniqueConstraint(name="attention_response_once", fields=["participant", "item"])]
