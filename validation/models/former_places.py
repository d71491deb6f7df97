"""What a release said of its questions' places, once those places have changed."""

from django.db import models

from civi.frozen import Frozen
from validation.models.questions import Question
from validation.models.releases import Release


class FormerPlace(models.Model):
    """A released question's id and place as they were frozen.

    Written for all of a release's questions just before the study's places first change after the release.
    """

    release = models.ForeignKey(Release, models.PROTECT, related_name="former_places", db_index=False)
    question = models.ForeignKey(Question, models.PROTECT, related_name="+")
    columns = models.JSONField(help_text="The place fields, as exports give them.")

    frozen = Frozen()

    class Meta:
        constraints = [models.UniqueConstraint(name="former_place_once_per_release", fields=["release", "question"])]
