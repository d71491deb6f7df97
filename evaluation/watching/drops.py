"""Comparing each labelled run with its system's previous one, and raising an alert if it is worse."""

from itertools import pairwise
from urllib.parse import urlencode

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from civi.alerts import raise_alert
from civi.exhibits.phrases import gap
from civi.models import Job, Study, Task
from evaluation.judging.agreement import judge_note
from evaluation.models import DropCheck, Run, Watch
from evaluation.results.comparing import LEAST_SHARED, RunPair
from evaluation.results.history import histories
from validation.releases.rechecking import is_rechecking


def alert_on_drops(study: Study) -> None:
    """Raise an alert for each drop in accuracy.

    It waits for a re-check, so that the alert can say if stale questions may be the cause.
    """
    waiting = Task.objects.filter(kind="answer", state=Task.State.PENDING, job__state=Job.State.RUNNING)
    unchecked = Run.objects.filter(
        ~Q(label=""),
        ~Exists(waiting.filter(part=OuterRef("pk"))),
        release__study=study,
        parent=None,
        imported=False,
        hidden=False,
        repeat=1,
        drop_check=None,
    )
    ready = {run: scored for run in unchecked if 100 * (scored := run.answers.count()) >= LEAST_SHARED * run.size}
    if not ready or is_rechecking(study):
        return
    limit = (Watch.objects.filter(study=study).first() or Watch()).drop_points
    for form in {run.form for run in ready}:
        for history in histories(study, form):
            for earlier, later in pairwise(history):
                if later.run in ready and (pair := RunPair(earlier, later)).dropped_by_more_than(limit):
                    _alert(study, pair)
    # One with unscored answers is looked at again, as it may yet be resumed.
    with transaction.atomic():
        complete = [DropCheck(run=run) for run, scored in ready.items() if scored == run.size]
        DropCheck.objects.bulk_create(complete, ignore_conflicts=True)


def _alert(study: Study, pair: RunPair) -> None:
    a, b, data = pair.a.run, pair.b.run, pair.as_json()
    del data["flipped"]  # Questions stay in the study.
    since = f"“{a.label}”" if a.label else f"its run of {a.started_on}"
    notes = [f"{note}." for note in [judge_note(b)] if note] + pair.problems + pair.warnings
    raise_alert(
        study=study,
        event="accuracy.dropped",
        subject=b.pk,
        title=f"{b.model} dropped {gap(data['difference'])}" + " on open questions" * b.is_open,
        summary=" ".join([f"From {since} (A) to “{b.label}” (B).", pair.finding, *notes]),
        path=f"{study.url('dashboards:compare')}?{urlencode({'first': b.pk, 'second': a.pk})}",
        **data,
    )
