"""What is recorded of calls to outside services."""

from django.db import models


class ModelCalls(models.Model):
    """What `Completion` says of the calls behind a row. None where they were made by 0.1, or elsewhere."""

    reported_model = models.TextField(null=True, help_text="The models that the replies named.")  # noqa: DJ001
    adapted = models.JSONField(null=True, help_text="Parameters that were renamed or left out for the model.")
    prompt_truncated = models.BooleanField(null=True, help_text="The server counted far fewer tokens than were sent.")

    class Meta:
        abstract = True


class RefusedQuery(models.Model):
    """A query that the search engine's content policy refused."""

    digest = models.CharField(max_length=64, primary_key=True)
