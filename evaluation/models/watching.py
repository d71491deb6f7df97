"""The run that a study repeats on its schedule, and which runs have been checked for a drop."""

from django.db import models

from civi.models import Job, Study
from evaluation.models.runs import Run

DROP_POINTS = 5.0


class Watch(models.Model):
    """A study's scheduled run. It follows the study's `RecheckSchedule`, which says when."""

    study = models.OneToOneField(Study, models.PROTECT, primary_key=True, related_name="+")
    run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="+", help_text="Its set-up is repeated.")
    max_cost = models.FloatField(default=0, help_text="For each time.")
    diagnose = models.BooleanField(default=False)
    drop_points = models.FloatField(default=DROP_POINTS, help_text="A larger drop raises an alert.")
    due_since = models.DateTimeField(null=True, help_text="Set when the schedule fires, until the run has started.")
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+", help_text="The latest that it started.")


class DropCheck(models.Model):
    """A finished run that has been compared with its system's previous one."""

    run = models.OneToOneField(Run, models.PROTECT, primary_key=True, related_name="drop_check")
