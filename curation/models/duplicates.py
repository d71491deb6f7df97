"""Pages that repeat each other. These rows are derived from the latest snapshots."""

from django.db import models

from civi.models import Study
from curation.models.pages import Page


class Duplicate(models.Model):
    """A pair of pages that are the same or nearly so, stored in both directions."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    # The query name is the released one, which `civi.compat` cannot serve.
    page = models.ForeignKey(Page, models.CASCADE, "duplicates", related_query_name="twins", db_index=False)
    other = models.ForeignKey(Page, models.CASCADE, related_name="+")
    similarity = models.FloatField(null=True, help_text="Of their texts. None: a redirect makes them one page.")

    class Meta:
        constraints = [models.UniqueConstraint(name="duplicate_once", fields=["page", "other"])]

    @property
    def percent(self) -> int | None:
        """Rounded down, so that 100 means identical."""
        return None if self.similarity is None else int(self.similarity * 100)


class TextBand(models.Model):
    """A MinHash band of a page's text. A new text is compared only with the pages that share a band with it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+", db_index=False)
    page = models.ForeignKey(Page, models.CASCADE, related_name="+")
    value = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(name="band_lookup", fields=["study", "value"])]
