"""Pages that arrive after their questions."""

from django.db.models import Q

from curation.models import Snapshot
from validation.checks import quotes_found
from validation.models import Question


def attach_questions(snapshot: Snapshot) -> None:
    """Give the snapshot to imported questions that have none, or that have only one without their quotes."""
    waiting = Q(snapshot=None) | Q(quotes_found=False)
    for question in Question.objects.filter(waiting, page=snapshot.page_id, origin=Question.Origin.IMPORTED):
        found = quotes_found(question.quotes, snapshot.text)
        if found or question.snapshot_id is None:
            Question.objects.filter(pk=question.pk).update(snapshot=snapshot, quotes_found=found)
