"""One alert for the questions that have turned stale since the last."""

from django.db import transaction
from django.db.models import Exists, F, Max, OuterRef

from civi.alerts import raise_alert
from civi.models import Study
from civi.text import counted
from validation.drift import stale_questions
from validation.models import Drift
from validation.releases.rechecking import is_rechecking

_LISTED = 50


def alert_on_stale_questions(study: Study) -> None:
    """A question that was stale already, and whose page has changed again, is not new."""
    unannounced = Drift.objects.filter(question__study=study, announced=False)
    if not unannounced.exists() or is_rechecking(study):
        return
    stale_before = Drift.objects.filter(
        question=OuterRef("question"),
        snapshot__version=OuterRef("snapshot__version") - 1,
        announced=True,
        confirmed_at=None,
    )
    with transaction.atomic():
        Study.lock(study.pk)
        last = unannounced.aggregate(last=Max("pk"))["last"] or 0
        batch = unannounced.filter(pk__lte=last)
        current = batch.filter(~Exists(stale_before), snapshot=F("question__page__snapshot"))
        new = stale_questions(study).filter(pk__in=current.values("question")).order_by("page", "pk")
        if rows := list(new.values_list("code", "page__url")):
            pages = counted(len({url for _, url in rows}), "page")
            raise_alert(
                study=study,
                event="questions.stale",
                subject=last,
                title=f"{counted(len(rows), 'question has', 'questions have')} turned stale",
                summary=f"Supporting quotes have left {pages}, so an answer that is right today may be scored wrong.",
                path=study.url("releases:sources"),
                count=len(rows),
                questions=[{"id": code, "source_url": url} for code, url in rows[:_LISTED]],
            )
        batch.update(announced=True)
