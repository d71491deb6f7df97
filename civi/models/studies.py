"""Studies, the people in them, and the record of who decided what."""

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from civi.frozen import Frozen
from civi.text import counted


class Person(AbstractBaseUser):
    """An account. Usernames are stored in lower case; there is no e-mail address."""

    username = models.CharField(max_length=80, unique=True)
    name = models.CharField(max_length=120)
    is_owner = models.BooleanField(default=False, help_text="Set the site up, and leads studies made by command.")
    created_at = models.DateTimeField(default=timezone.now)

    USERNAME_FIELD = "username"
    objects = BaseUserManager["Person"]()

    def __str__(self) -> str:
        return self.name


class Benchmark(models.TextChoices):
    QUESTIONS = "questions", "Search questions"
    OFFICE = "office", "Office assignments"
    ANALYSIS = "analysis", "Data analysis"


def _questions_only() -> list[str]:
    return [Benchmark.QUESTIONS.value]


class Study(models.Model):
    name = models.CharField(max_length=120)
    slug = models.SlugField(max_length=140, unique=True, allow_unicode=True)
    is_demo = models.BooleanField(default=False)
    benchmarks = models.JSONField(default=_questions_only, help_text="Navigation and the home show only these.")
    divisions = models.JSONField(default=list, help_text="COFOG codes.")
    countries = models.JSONField(default=list)
    pages_per_cell = models.PositiveIntegerField(default=16)
    pool_factor = models.PositiveIntegerField(default=4)
    min_questions = models.PositiveIntegerField(default=3)
    max_questions = models.PositiveIntegerField(default=10)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="study_targets_positive", condition=Q(pages_per_cell__gte=1, pool_factor__gte=1)
            ),
            models.CheckConstraint(
                name="study_question_range_ordered",
                condition=Q(min_questions__gte=1, max_questions__gte=models.F("min_questions")),
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return self.url("home")

    def url(self, route: str, *args: object) -> str:
        return reverse(route, args=[self.slug, *args])

    @classmethod
    def lock(cls, pk: int) -> "Study":
        """Whoever else locks the study waits for the end of this transaction."""
        return cls.objects.select_for_update(no_key=True).get(pk=pk)

    def uses(self, benchmark: str) -> bool:
        """Besides a `Benchmark` it takes "cases", for either kind of them, and "", which every study uses."""
        if benchmark == "cases":
            return self.uses(Benchmark.OFFICE) or self.uses(Benchmark.ANALYSIS)
        return not benchmark or benchmark in self.benchmarks

    @property
    def uses_questions(self) -> bool:
        return self.uses(Benchmark.QUESTIONS)

    @property
    def uses_cases(self) -> bool:
        return self.uses("cases")

    @property
    def outline(self) -> str:
        """What it studies, in one line."""
        grid = [
            ", ".join(self.countries) or "No countries yet",
            f"{counted(len(self.divisions), 'function')} of government",
        ]
        cases = [str(kind.label) for kind in (Benchmark.OFFICE, Benchmark.ANALYSIS) if self.uses(kind)]
        return " · ".join(grid * self.uses_questions + cases)

    @property
    def pool_target(self) -> int:
        return self.pages_per_cell * self.pool_factor


class Role(models.TextChoices):
    LEAD = "lead"
    CURATOR = "curator"
    VALIDATOR = "validator"
    RESEARCHER = "researcher"


class Member(models.Model):
    """Someone's place in a study. Work points here, so a member who leaves keeps the row and loses the roles.

    A member without a person is a name from an imported file, or a role in the demo.
    """

    study = models.ForeignKey(Study, models.PROTECT, related_name="members")
    person = models.ForeignKey(Person, models.PROTECT, null=True, related_name="memberships")
    name = models.CharField(max_length=120)
    is_lead = models.BooleanField(default=False)
    is_curator = models.BooleanField(default=False)
    is_validator = models.BooleanField(default=False)
    is_researcher = models.BooleanField(default=False)
    joined_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(name="member_once_per_study", fields=["study", "person"])]

    def __str__(self) -> str:
        return self.name

    @property
    def roles(self) -> list[Role]:
        return [role for role in Role if getattr(self, f"is_{role}")]

    def may(self, *roles: Role) -> bool:
        """Whether this member may act in any of `roles`. A lead may do everything but give verdicts."""
        return any(getattr(self, f"is_{role}") or (self.is_lead and role != Role.VALIDATOR) for role in roles)

    @property
    def may_curate(self) -> bool:
        return self.may(Role.CURATOR)

    @property
    def may_research(self) -> bool:
        return self.may(Role.RESEARCHER)


HAS_A_ROLE = Q(is_lead=True) | Q(is_curator=True) | Q(is_validator=True) | Q(is_researcher=True)


class Link(models.Model):
    """A secret link that works once. Only its hash is kept."""

    class Purpose(models.TextChoices):
        SETUP = "setup"
        INVITATION = "invitation"
        RESET = "reset"

    purpose = models.CharField(max_length=12, choices=Purpose)
    token_hash = models.CharField(max_length=64, unique=True)
    study = models.ForeignKey(Study, models.PROTECT, null=True, related_name="invitations")
    roles = models.JSONField(default=list)
    note = models.CharField(max_length=120, blank=True)
    person = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+")
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="link_names_its_object",
                condition=Q(purpose="setup")
                | Q(purpose="invitation", study__isnull=False)
                | Q(purpose="reset", person__isnull=False),
            )
        ]


class AuditEvent(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="events")
    actor = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+", help_text="None: the command line.")
    action = models.CharField(max_length=40)
    summary = models.TextField()
    data = models.JSONField(default=dict)
    private = models.BooleanField(default=False, help_text="Only the actor may read it: it would break blinding.")
    at = models.DateTimeField(default=timezone.now)

    frozen = Frozen()
