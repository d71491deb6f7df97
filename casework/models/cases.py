"""Cases, their starting files and their private keys."""

import json
from functools import cached_property
from typing import Any

from django.db import models
from django.utils import timezone

from civi.frozen import Frozen
from civi.models import Blob, Member, Study


class StoredFile(models.Model):
    """A blob under a path. A subclass adds the foreign key to its owner."""

    path = models.TextField()
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="+")

    frozen = Frozen()

    class Meta:
        abstract = True


class Case(models.Model):
    """One revision of a case. Any change, to its key too, is a new revision with the same code."""

    class Kind(models.TextChoices):
        OFFICE = "office", "Office assignment"
        ANALYSIS = "analysis", "Data analysis"

    study = models.ForeignKey(Study, models.PROTECT, related_name="cases", db_index=False)
    code = models.CharField(max_length=120, help_text="Its id in files and reports.")
    revision = models.PositiveIntegerField(default=1)
    kind = models.CharField(max_length=10, choices=Kind)
    title = models.TextField()
    function = models.TextField(blank=True)
    family = models.TextField(help_text="Intervals are clustered by it. For data analysis it is the contract.")
    tags = models.JSONField(default=list)
    assignment = models.TextField(blank=True, help_text="The path of the brief, if that is one of its files.")
    details = models.JSONField(default=dict, help_text="What else its kind shows to whoever works it.")
    schema_json = models.TextField(help_text="As text, because PostgreSQL would reorder the fields.")
    fingerprint = models.CharField(max_length=64, help_text="Of all that an agent is given, and nothing private.")
    file_count = models.PositiveIntegerField()
    validated_elsewhere = models.BooleanField(default=False)
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    frozen = Frozen(except_for=("validated_elsewhere",))

    class Meta:
        constraints = [models.UniqueConstraint(name="case_revision_once", fields=["study", "code", "revision"])]

    def __str__(self) -> str:
        return self.code

    @cached_property
    def schema(self) -> dict[str, Any]:
        return json.loads(self.schema_json)


class CaseFile(StoredFile):
    case = models.ForeignKey(Case, models.PROTECT, related_name="files", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(name="case_file_once", fields=["case", "path"])]


class Key(models.Model):
    """A case's private folder: its checks, reference and explanation. The agent loop never loads it."""

    case = models.OneToOneField(Case, models.PROTECT, primary_key=True, related_name="key")
    digest = models.CharField(max_length=64, help_text="Of its files.")
    file_count = models.PositiveIntegerField()
    facts = models.JSONField(default=dict, help_text="Private labels by which results are broken down.")

    frozen = Frozen()


class KeyFile(StoredFile):
    key = models.ForeignKey(Key, models.PROTECT, related_name="files", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(name="key_file_once", fields=["key", "path"])]


class Disclosure(models.Model):
    """Marks every revision of a case as one whose answer may be published."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="disclosures", db_index=False)
    code = models.CharField(max_length=120)

    class Meta:
        constraints = [models.UniqueConstraint(name="case_disclosed_once", fields=["study", "code"])]


class Scope(models.Model):
    """A named part of the cases: those with any of these functions or tags."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="case_scopes", db_index=False)
    name = models.CharField(max_length=120)
    functions = models.JSONField(default=list)
    tags = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(name="scope_name_once_per_study", fields=["study", "name"])]

    def __str__(self) -> str:
        return self.name
