"""Governments, their bodies and domains, and the cells of the grid."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db import models
from django.db.models import Q

from civi.models import Member, Study
from civi.strata import DIVISIONS, Level
from curation.geography import country_code

PARENT_SEPARATOR = "; "


class Location(NamedTuple):
    """A jurisdiction as files name it, with "" for what is absent."""

    country: str
    state: str = ""
    city: str = ""
    parent: str = ""
    """The places between a city and its state, or between a state and its country, nearest first."""

    @classmethod
    def of(cls, chain: Sequence[tuple[str, str]]) -> "Location":
        """`chain` has each level and name, from the jurisdiction up to its country."""
        names = [name for _, name in chain]
        country = names.pop()
        city = names.pop(0) if chain[0][0] == Level.LOCAL else ""
        state = names.pop(-1 if city else 0) if names and chain[-2][0] == Level.STATE else ""
        return cls(country, state, city, PARENT_SEPARATOR.join(names))

    def __str__(self) -> str:
        between = self.parent.split(PARENT_SEPARATOR)
        names = [self.city, *between, self.state] if self.city else [self.state, *between]
        return ", ".join(filter(None, [*names, self.country]))


class Jurisdiction(models.Model):
    """A node in the tree Toronto → Ontario → Canada. A city whose state is unknown hangs from its country.

    A parent is of the same level or a higher one, so a county can stand between a town and its nation.
    """

    study = models.ForeignKey(Study, models.PROTECT, related_name="jurisdictions")
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="children")
    level = models.CharField(max_length=10, choices=Level)
    name = models.TextField()
    key = models.TextField(help_text="What all spellings of the name share.")
    title = models.TextField(blank=True, help_text="A city's formal name, such as City of Toronto.")
    former_keys = models.JSONField(default=list, help_text="From before a rename or merge. Files may still use them.")
    level_names = models.JSONField(default=dict, help_text="A country's own names for its levels.")
    levels_off = models.JSONField(default=list, help_text="The levels at which a country has no cells.")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="country_once_per_study", fields=["study", "key"], condition=Q(parent=None)),
            models.UniqueConstraint(name="jurisdiction_once_per_parent", fields=["parent", "level", "key"]),
            models.CheckConstraint(
                name="only_countries_lack_a_parent",
                condition=Q(level="federal", parent=None) | Q(level__in=["state", "local"], parent__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def lineage(self) -> list["Jurisdiction"]:
        """The places from here up to the country. Select `parent__parent` with the row to keep this free."""
        return [self, *self.parent.lineage] if self.parent else [self]

    @property
    def full_name(self) -> str:
        """The name as models and participants are told it: City of Toronto, Ontario, Canada."""
        return ", ".join(node.title or node.name for node in self.lineage)

    @property
    def names(self) -> tuple[str, str, str]:
        """Country, state and city, with "" for what is absent."""
        return self.location[:3]

    @property
    def location(self) -> Location:
        return Location.of([(node.level, node.name) for node in self.lineage])

    @property
    def country_code(self) -> str:
        """Its country's ISO 3166-1 alpha-2 code, or "" for a made-up one."""
        return country_code(self.lineage[-1].name)

    def level_name(self, level: str) -> str:
        """What this country calls the level."""
        return self.level_names.get(level) or Level(level).label


class Institution(models.Model):
    jurisdiction = models.ForeignKey(Jurisdiction, models.PROTECT, related_name="institutions")
    name = models.TextField()
    key = models.TextField()
    short_name = models.TextField(blank=True)
    domains = models.JSONField(default=list, help_text="Its jurisdiction's, for as long as it answers for a cell.")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="institution_once_per_jurisdiction", fields=["jurisdiction", "key"])
        ]

    def __str__(self) -> str:
        return self.name


class Cell(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="cells")
    country = models.ForeignKey(Jurisdiction, models.PROTECT, related_name="+")
    level = models.CharField(max_length=10, choices=Level)
    division = models.CharField(max_length=2, choices=DIVISIONS)
    bodies = models.ManyToManyField(Institution, related_name="cells", help_text="Those recorded as responsible.")
    curators = models.ManyToManyField(Member, related_name="assigned_cells")
    shortfall = models.TextField(blank=True, help_text="Why it misses a target.")
    revision = models.PositiveIntegerField(default=0, help_text="Counts curators' changes.")

    class Meta:
        constraints = [models.UniqueConstraint(name="cell_once", fields=["country", "level", "division"])]

    def __str__(self) -> str:
        return f"{self.country.name} · {self.level_name} · {DIVISIONS[self.division]}"

    @property
    def level_name(self) -> str:
        return self.country.level_name(self.level)

    @property
    def position(self) -> tuple[str, int, str]:
        """Sorts cells as the grid shows them."""
        return self.country.key, Level.values.index(self.level), self.division


class DomainRule(models.Model):
    """A stored rule. Built-in rules and the hosts of selected pages join these in `curation.domains.rulebook`."""

    class Origin(models.TextChoices):
        MANUAL = "manual"
        CURATED = "curated"
        IMPORTED = "imported"

    study = models.ForeignKey(Study, models.PROTECT, related_name="domain_rules")
    host = models.TextField()
    jurisdiction = models.ForeignKey(Jurisdiction, models.PROTECT, null=True, help_text="None: not government.")
    origin = models.CharField(max_length=10, choices=Origin)
    exact = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="domain_rule_once", fields=["study", "host", "jurisdiction", "origin"]),
            models.UniqueConstraint(
                name="domain_disowned_once", fields=["study", "host", "origin"], condition=Q(jurisdiction=None)
            ),
        ]
