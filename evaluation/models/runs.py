"""Runs, and what they are run on."""

from datetime import UTC

from django.db import models
from django.db.models import Q, QuerySet
from django.utils import timezone

from civi.clients.systems import KINDS, digest
from civi.frozen import Frozen
from civi.models import Member
from evaluation.agent.prompts import PROMPT_VERSION
from evaluation.agent.settings import Settings, describe
from validation.models import Form, Question, Release
from validation.models.question_forms import QuestionList

SEARCHING = ("agentic", "native")
"""The conditions in which a system is free to search."""


class Subset(QuestionList):
    release = models.ForeignKey(Release, models.PROTECT, related_name="subsets")
    name = models.CharField(max_length=120)
    seed = models.BigIntegerField(null=True, help_text="None where the questions came from a file, not from a draw.")
    questions = models.ManyToManyField(Question, related_name="subsets")
    created_at = models.DateTimeField(default=timezone.now)

    frozen = Frozen()

    class Meta:
        constraints = [models.UniqueConstraint(name="subset_name_once_per_release", fields=["release", "name"])]

    def __str__(self) -> str:
        return self.name


class SearchCorpus(models.Model):
    """What the local search sees for a release: the study's snapshots when that search was first used on it."""

    release = models.OneToOneField(Release, models.PROTECT, primary_key=True, related_name="corpus")
    snapshot_ids = models.JSONField()

    frozen = Frozen()


class SharedSearch(models.Model):
    """A RAG search, made once for all models."""

    release = models.ForeignKey(Release, models.PROTECT, related_name="+", db_index=False)
    key = models.CharField(max_length=64)
    claimed_until = models.DateTimeField(default=timezone.now, help_text="Other workers wait while one searches.")
    hits = models.BinaryField(null=True, help_text="Packed. None until the search has been made.")
    spent = models.JSONField(null=True, help_text="Its `cost` and `seconds`, which count in every answer that uses it.")

    frozen = Frozen(when="OLD.hits IS NOT NULL")

    class Meta:
        constraints = [models.UniqueConstraint(name="rag_search_once", fields=["release", "key"])]


class Run(models.Model):
    class Condition(models.TextChoices):
        AGENTIC = "agentic", "Agentic search"
        CLOSED_BOOK = "closed-book", "Closed book"
        RAG = "rag", "RAG"
        NATIVE = "native", "Provider’s search"
        INJECTION = "injection", "Source injection"

    class Search(models.TextChoices):
        EXA = "exa", "Exa"
        LOCAL = "local", "Local search"
        SEARXNG = "searxng", "SearXNG"
        BRAVE = "brave", "Brave"
        TAVILY = "tavily", "Tavily"

    release = models.ForeignKey(Release, models.PROTECT, related_name="runs")
    subset = models.ForeignKey(Subset, models.PROTECT, null=True, related_name="runs")
    parent = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        related_name="children",
        help_text="The agentic run whose failures this one asks again: with the source, or unchanged as a control.",
    )
    model = models.TextField()
    label = models.TextField(blank=True, default="", help_text="Tells a system’s runs apart: a date, or a version.")
    agent = models.JSONField(null=True, help_text="How a team’s own system is called. None for a model.")
    condition = models.CharField(max_length=12, choices=Condition)
    form = models.CharField(max_length=6, choices=Form, default=Form.CHOICE.value, help_text="Of its questions.")
    search = models.CharField(max_length=10, choices=Search, blank=True)
    repeat = models.PositiveIntegerField(default=1)
    settings = models.JSONField(default=dict, help_text="`evaluation.agent.settings.Settings`.")
    prompt_version = models.TextField(blank=True)
    imported = models.BooleanField(default=False)
    fingerprint = models.CharField(max_length=64, help_text="Of all the above: asking again finds the same run.")
    extractor = models.TextField(blank=True, help_text="The model that reads the replies, if not the rules.")
    next_extractor = models.TextField(blank=True, help_text="Takes over once it has read every reply.")
    judge = models.TextField(blank=True, default="", help_text="The model that grades replies to open questions.")
    next_judge = models.TextField(blank=True, default="", help_text="Takes over once it has graded every reply.")
    scores_version = models.PositiveIntegerField(
        default=0, help_text="Goes up whenever a stored answer of this run, or of a child, is read or scored anew."
    )
    hidden = models.BooleanField(default=False, help_text="From results and reports.")
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    # Its answers protect a run, so only one without any can be deleted.
    frozen = Frozen(
        except_for=("extractor", "next_extractor", "judge", "next_judge", "scores_version", "hidden"), deletable=True
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(name="run_once_per_release", fields=["release", "fingerprint"]),
            models.CheckConstraint(
                name="injection_has_a_parent", condition=~Q(condition="injection") | Q(parent__isnull=False)
            ),
        ]

    def __str__(self) -> str:
        return f"{self.model}, {self.condition}"

    def questions(self) -> QuerySet[Question]:
        return (self.subset or self.release).questions.filter(form=self.form)

    def family(self) -> QuerySet["Run"]:
        """This run with the runs that ask its failures again. One reader reads them all."""
        return Run.objects.filter(Q(pk=self.pk) | Q(parent=self))

    @property
    def started_at(self) -> str:
        """The start time as files and reports give it."""
        return self.created_at.astimezone(UTC).isoformat(timespec="seconds")

    @property
    def started_on(self) -> str:
        return self.started_at[:10]

    @property
    def may_search(self) -> bool:
        """Whether it was free to search, so that ARISE applies."""
        return self.condition in SEARCHING

    @property
    def agent_kind(self) -> str:
        """The kind of system, in words. Its address or code is never shown or exported."""
        return KINDS[self.agent["kind"]] if self.agent else ""

    @property
    def agent_digest(self) -> str:
        """Its kind, and enough to tell one system from another. It is all that a file holds of `agent`."""
        return digest(self.agent) if self.agent else ""

    @property
    def is_open(self) -> bool:
        return self.form == Form.OPEN

    @property
    def wanted_extractor(self) -> str:
        """The model that is given each new reply. An imported run keeps the letters that came with it."""
        return "" if self.imported else self.next_extractor or self.extractor

    @property
    def can_be_added_to(self) -> bool:
        return not self.imported and self.prompt_version == PROMPT_VERSION

    @property
    def reader(self) -> str:
        if self.next_extractor:
            return f"the rules until {self.next_extractor} has read them all"
        return self.extractor or "the rules"

    @property
    def title(self) -> str:
        """Enough to tell it from the model's other runs, in a line of text."""
        return ", ".join([str(self), *self._choices()])

    @property
    def title_with_engine(self) -> str:
        """For a list of runs that different commands made."""
        return f"{self.title}, {self.get_search_display()}" if self.search else self.title

    @property
    def notes(self) -> list[str]:
        search = [self.get_search_display()] if self.search else [self.agent_kind] if self.agent else []
        return [*search, *self._choices(), *([f"read by {self.reader}"] if self.wanted_extractor else [])]

    def _choices(self) -> list[str]:
        return [
            *([f"label “{self.label}”"] if self.label else []),
            *(["open questions"] if self.is_open else []),
            *(["imported"] if self.imported else describe(self.condition, Settings(**self.settings))),
            *([f"subset “{self.subset}”"] if self.subset else []),
            *([f"repeat {self.repeat}"] if self.repeat > 1 else []),
        ]

    @property
    def size(self) -> int:
        return (self.subset or self.release).size_of(self.form)
