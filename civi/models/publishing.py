"""Who is credited for a study, and what its publications hold back."""

from django.db import models

from civi.models.studies import Study


class Credits(models.Model):
    study = models.OneToOneField(Study, models.PROTECT, primary_key=True, related_name="+")
    authors = models.TextField(blank=True, help_text="One a line.")
    licence = models.CharField(max_length=40, blank=True, help_text="Its id on the Hugging Face Hub.")
    licence_terms = models.TextField(blank=True, help_text="For the licence “other”.")
    citation = models.TextField(blank=True, help_text="Blank: one is made from the authors and the release.")
    homepage = models.TextField(blank=True)
    acknowledgements = models.TextField(blank=True, help_text="Credit for other people’s data.")


class Split(models.Model):
    """How a release's groups of items were divided. Publications of the study's other releases keep to it too."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="splits", db_index=False)
    kind = models.CharField(max_length=10, help_text="Of release: questions or cases.")
    release = models.PositiveBigIntegerField(help_text="Its id among the releases of that kind.")
    percent = models.PositiveSmallIntegerField(default=0, help_text="0: it was exported without a draw.")
    seed = models.PositiveIntegerField(default=0)
    held_groups = models.JSONField(default=list)
    held_items = models.JSONField(default=list, help_text="A later revision of one may be in another group.")
    public_groups = models.JSONField(default=list)
    is_final = models.BooleanField(default=False, help_text="Something was exported after the draw.")
    exported_before = models.BooleanField(default=False, help_text="Its items were exported before any draw.")

    class Meta:
        constraints = [models.UniqueConstraint(name="split_once_per_release", fields=["study", "kind", "release"])]
