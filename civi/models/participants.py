"""Abstract models for a human baseline of any benchmark. Nothing here holds a name, an address or a device.

A benchmark subclasses all three, and joins them with the foreign keys that they declare as annotations.
"""

import secrets
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db import models
from django.utils import timezone

from civi.frozen import Frozen
from civi.models.recruitment import Admission, EntryLink
from civi.models.studies import Member, Study

MAX_NAME = 120
CODE_PATTERN = r"p-[0-9a-f]{10}"
COUNTED = models.Q(finished_at__isnull=False, withdrawn_at=None, excluded_because="")
"""The participants whose answers make the results."""


def new_code() -> str:
    return f"p-{secrets.token_hex(5)}"


def _only_english() -> list[str]:
    return ["en"]


class Attention(NamedTuple):
    """How many attention items a person has answered, and how many of those wrongly."""

    answered: int
    failed: int


class AbstractBaseline(models.Model):
    """A group of people who are given the same work as the models."""

    briefings: Any
    participants: Any

    name = models.CharField(max_length=MAX_NAME)
    imported = models.BooleanField(default=False, help_text="Its answers were gathered elsewhere, so it has no links.")
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)
    entry_link = models.OneToOneField(EntryLink, models.SET_NULL, null=True, related_name="+")

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    @property
    def study(self) -> Study:
        raise NotImplementedError

    def url(self, route: str) -> str:
        """One of the researcher's pages: `participants`, `results`, `briefing`, `preview` or `paid`."""
        raise NotImplementedError

    def default_information(self) -> str:
        """What participants are told unless a researcher rewrites it, in the active language."""
        raise NotImplementedError

    def attention(self) -> dict[int, Attention]:
        """The results of attention checks, by participant id, for those who have answered an attention item."""
        return {}

    @property
    def is_open(self) -> bool:
        return not self.imported and self.closed_at is None


class AbstractBriefing(models.Model):
    """One version of what participants are told and agree to."""

    how_to_finish: Any = ""
    """The last of the rules that they are shown."""

    version = models.PositiveIntegerField()
    information = models.TextField()
    consent = models.TextField()
    languages = models.JSONField(default=_only_english, help_text="Those in which people may take part.")
    translations = models.JSONField(default=dict, help_text="`information` and `consent`, for each other language.")
    written_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    written_at = models.DateTimeField(default=timezone.now)

    frozen = Frozen(deletable=True)  # Each consent protects its version, so it goes only with the whole baseline.

    class Meta:
        abstract = True
        get_latest_by = "version"

    def wording(self, language: str) -> dict[str, str]:
        """Its `information` and `consent` in one of its languages."""
        return self.translations.get(language) or {"information": self.information, "consent": self.consent}

    def wordings(self) -> dict[str, dict[str, str]]:
        return {language: self.wording(language) for language in self.languages}


class AbstractParticipant(models.Model):
    """A person in a baseline, known by a pseudonym and let in by a secret link."""

    baseline: Any
    briefing: Any

    pseudonym = models.CharField(max_length=MAX_NAME)
    code = models.CharField(
        max_length=12,
        default=new_code,
        help_text="Stands for them in exports and the audit log, because a pseudonym may be a real name.",
    )
    token_hash = models.CharField(max_length=64, blank=True, db_index=True, help_text="Empty while no link works.")
    admission = models.OneToOneField(Admission, models.SET_NULL, null=True, related_name="+")
    consented_at = models.DateTimeField(null=True)
    language = models.CharField(max_length=8, blank=True, db_default="", help_text="That of the text they agreed to.")
    finished_at = models.DateTimeField(null=True)
    withdrawn_at = models.DateTimeField(null=True)
    excluded_because = models.TextField(blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.pseudonym

    @property
    def status(self) -> str:
        if self.withdrawn_at:
            return "withdrawn"
        if self.excluded_because:
            return "excluded"
        if self.finished_at:
            return "finished"
        return "unfinished" if self.consented_at or self.baseline.imported else "not started"

    @property
    def phase(self) -> str:
        """The part of their session that they are in."""
        if self.withdrawn_at:
            return "withdrawn"
        if self.finished_at or not self.baseline.is_open:
            return "done"
        return "answering" if self.consented_at else "consent"

    def assign_work(self) -> None:
        """Set the fields that say what a new participant is given. The caller saves them."""

    def delete_work(self) -> None:
        """Delete all that they did, because they withdrew."""
        raise NotImplementedError

    def copies(self) -> Iterable["AbstractParticipant"]:
        """The same person in other baselines, made by importing their answers. They withdraw together."""
        return ()
