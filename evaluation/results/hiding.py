"""Hiding a run from results. Its answers stay, in exports and bundles too."""

from django.db import transaction

from civi.audit import record
from civi.models import Member
from evaluation.models import Run


@transaction.atomic
def set_hidden(*, run: Run, hidden: bool, by: Member) -> None:
    if Run.objects.filter(pk=run.pk).exclude(hidden=hidden).update(hidden=hidden):
        summary = f"Hid {run.title} from the results" if hidden else f"Put {run.title} back in the results"
        record(by.study, by, "run.hidden" if hidden else "run.shown", summary, run=run.pk)
