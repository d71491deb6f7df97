"""Governments, their bodies and domains, and the cells of the grid."""

from django.db import models
from django.db.models import Q

from civi.models import Member, Study
from civi.strata import DIVISIONS, Level


class Jurisdiction(models.Model):
    """A node in the tree Toronto → Ontario → Canada. A city whose state is unknown hangs from its country."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="jurisdictions")
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="children")
    level = models.CharField(max_length=10, choices=Level)
    name = models.TextField()
    key = models.TextField(help_text="What all spellings of the name share.")
    title = models.TextField(blank=True, help_text="A city's formal name, such as City of Toronto.")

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
        """From here up to the country. Select `parent__parent` with the row to keep this free."""
        return [self, *self.parent.lineage] if self.parent else [self]

    @property
    def full_name(self) -> str:
        """As models and participants are told it: City of Toronto, Ontario, Canada."""
        return ", ".join(node.title or node.name for node in self.lineage)

    @property
    def names(self) -> tuple[str, str, str]:
        """Country, state and city, with "" for what is absent."""
        by_level = {node.level: node.name for node in self.lineage}
        return by_level[Level.FEDERAL], by_level.get(Level.STATE, ""), by_level.get(Level.LOCAL, "")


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
        return f"{self.country.name} · {Level(self.level).label} · {DIVISIONS[self.division]}"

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
