"""Deleting a person's submission, as when they withdraw. A model's can never be deleted."""

from typing import Any

from django.db import transaction

from casework.grading.tasks import GradingHandler
from casework.models import Grade, Submission, SubmissionFile
from civi.blobs import discard_blobs
from civi.jobs.control import drop_tasks
from civi.models import Task


@transaction.atomic
def erase_submission(*, submission: Submission) -> None:
    """Delete a submission with its files, its grades, its grading that is still to do, and any other row that refers to
    it.
    """
    study, files = submission.case.study, SubmissionFile.objects.filter(submission=submission)
    drop_tasks(study=study, tasks=Task.objects.filter(job__study=study, kind=GradingHandler.kind, item=submission.pk))
    blobs = list(files.values_list("blob", flat=True))
    # The triggers let files and grades go only after their submission, and the ORM would delete in the other order.
    gone = Submission.objects.filter(pk=submission.pk)
    gone._raw_delete(gone.db)
    for relation in Submission._meta.related_objects:
        model: Any = relation.related_model
        if model is not Grade:
            model._base_manager.filter(**{relation.field.name: submission.pk}).delete()
    Grade.objects.filter(submission=submission.pk).delete()
    discard_blobs(blobs)
