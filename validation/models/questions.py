"""Questions, and the model calls that wrote them."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from civi.frozen import Frozen
from civi.languages import MAX_TAG_LENGTH
from civi.models import Member, Study
from curation.models import Cell, Institution, Jurisdiction, Page, Snapshot
from validation.letters import LETTERS
from validation.models.question_forms import Form


class Prompt(models.Model):
    """A lead's own instructions for the generating model. An edit is a new version."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="prompts", db_index=False)
    version = models.PositiveIntegerField()
    author = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    text = models.TextField()
    form = models.CharField(max_length=6, choices=Form, default=Form.CHOICE.value, help_text="Of the questions.")

    frozen = Frozen()

    class Meta:
        constraints = [models.UniqueConstraint(name="prompt_version_once", fields=["study", "version"])]


class Generation(models.Model):
    """One page put to a model, with all its attempts."""

    snapshot = models.ForeignKey(Snapshot, models.PROTECT, related_name="generations")
    model = models.TextField()
    prompt_version = models.TextField()
    attempts = models.PositiveIntegerField()
    unparsed = models.PositiveIntegerField(help_text="Attempts whose output was not a list of questions.")
    cost = models.FloatField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    replies = models.BinaryField(help_text="Packed.")
    prompt_truncated = models.BooleanField(null=True, help_text="The server counted far fewer tokens than were sent.")

    frozen = Frozen()


class Question(models.Model):
    """One revision of a question. Its wording never changes; a repair is a new row that `revises` it."""

    class Origin(models.TextChoices):
        GENERATED = "generated"
        IMPORTED = "imported"
        WRITTEN = "written"

    class Dropped(models.TextChoices):
        STRUCTURE = "structure", "Failed the structural check"
        QUOTES = "quotes", "Failed the quote check"
        DUPLICATE = "duplicate", "Near-duplicate"
        SURPLUS = "surplus", "Over the limit for a page"

    class Revised(models.TextChoices):
        REPAIRED = "repaired", "Repaired"
        SENT_BACK = "sent_back", "Sent back"

    study = models.ForeignKey(Study, models.PROTECT, related_name="questions")
    cell = models.ForeignKey(Cell, models.PROTECT, related_name="questions")
    jurisdiction = models.ForeignKey(Jurisdiction, models.PROTECT, related_name="questions")
    institution = models.ForeignKey(Institution, models.PROTECT, related_name="questions")
    page = models.ForeignKey(Page, models.PROTECT, related_name="questions")
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, null=True, related_name="questions")
    quotes_found = models.BooleanField(null=True, help_text="On its snapshot. None without a snapshot or a quote.")
    code = models.TextField(help_text="Its id in files.")
    revision = models.PositiveIntegerField(default=1)
    revises = models.OneToOneField("self", models.PROTECT, null=True, related_name="revised_by")
    revision_kind = models.CharField(max_length=10, choices=Revised, blank=True, help_text="Blank if imported.")
    revision_note = models.TextField(blank=True, help_text="Why it was sent back, or what the repair changed.")
    origin = models.CharField(max_length=10, choices=Origin)
    generation = models.ForeignKey(Generation, models.PROTECT, null=True, related_name="questions")
    model = models.TextField(blank=True, help_text="The model that wrote it.")
    imported_prompt_version = models.TextField(blank=True, help_text="Where its generation is in another study.")
    author = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+", help_text="Of this revision.")
    validated_elsewhere = models.BooleanField(default=False)
    dropped = models.CharField(max_length=10, choices=Dropped, blank=True)
    dropped_detail = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    answer = models.TextField(help_text="The gold letters, sorted: CH.")
    stem = models.TextField()
    options = models.JSONField()
    quotes = models.JSONField()
    form = models.CharField(max_length=6, choices=Form, default=Form.CHOICE.value)
    reference = models.TextField(default="", help_text="An open question’s answer, in place of options and letters.")
    language = models.CharField(max_length=MAX_TAG_LENGTH, blank=True, default="", help_text="A BCP 47 tag.")

    # A page that is fetched after its questions were imported attaches to them.
    # A body can be corrected until the question is released, and places merged: see `validation.constraints`.
    # A merge also changes an id that both places use.
    # A language can be corrected at any time, because each release records it.
    frozen = Frozen(
        except_for=(
            "snapshot",
            "quotes_found",
            "validated_elsewhere",
            "institution",
            "jurisdiction",
            "cell",
            "code",
            "language",
        )
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="question_id_once_per_jurisdiction", fields=["jurisdiction", "code", "revision"]
            ),
            models.CheckConstraint(
                name="later_revisions_name_the_earlier",
                condition=Q(revision=1, revises=None) | Q(revision__gt=1, revises__isnull=False),
            ),
            models.CheckConstraint(
                name="kept_question_has_an_answer", condition=~Q(dropped="", answer="", reference="")
            ),
            models.CheckConstraint(
                name="question_has_one_form",
                condition=Q(form=Form.CHOICE, reference="") | Q(form=Form.OPEN, answer=""),
            ),
        ]
        indexes = [models.Index(name="validated_elsewhere", fields=["study"], condition=Q(validated_elsewhere=True))]

    def __str__(self) -> str:
        return self.code

    @property
    def is_open(self) -> bool:
        return self.form == Form.OPEN

    @property
    def lettered_options(self) -> list[tuple[str, str]]:
        return list(zip(LETTERS, self.options, strict=False))
