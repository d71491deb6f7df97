"""Pages that repeat each other. These rows are derived from the latest snapshots."""

from django.db import models

from civi.models import Study
from curation.models.pages import Page


class Twin(models.Model):
    """Stored in both directions."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    page = models.ForeignKey(Page, models.CASCADE, related_name="twins", db_index=False)
    other = models.ForeignKey(Page, models.CASCADE, related_name="+")
    similarity = models.FloatField(null=True, help_text="Of their texts. None: a redirect makes them one page.")

    class Meta:
        constraints = [models.UniqueConstraint(name="twin_once", fields=["page", "other"])]

    @property
    def percent(self) -> int | None:
        """Rounded down, so that 100 means identical."""
        return None if self.similarity is None else int(self.similarity * 100)


class TextBand(models.Model):
    """Pages with near-identical text share a band, so a new text is compared with those alone."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+", db_index=False)
    page = models.ForeignKey(Page, models.CASCADE, related_name="+")
    value = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(name="band_lookup", fields=["study", "value"])]
