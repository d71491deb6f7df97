"""What participants do: answer and finish."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from civi.errors import Refused
from civi.participants import ENDED
from civi.text import counted
from evaluation.baseline.models import Participant, Response

LONGEST_PAUSE = timedelta(minutes=15)
"""A longer silence on one question is a break, and counts as only this much."""


@dataclass(frozen=True)
class Edit:
    """One question's whole form, as it stood at one moment."""

    letters: str
    marked: bool = False
    page_used: str = ""
    stamp: int | None = None
    """Milliseconds on the device's clock, and above any stamp that the device has seen. None means now."""
    shown_at: datetime | None = None
    late: timedelta = timedelta(0)
    """How long it waited on the device for a connection."""


def move_to(participant: Participant, position: int) -> None:
    """Inside a transaction this also locks the person's row, so nothing is saved past a finish or a withdrawal."""
    answering = Participant.objects.filter(
        pk=participant.pk, briefing__isnull=False, finished_at=None, withdrawn_at=None
    )
    if not participant.baseline.is_open or not answering.update(position=position):
        raise Refused(ENDED)
    participant.position = position


@transaction.atomic
def save_response(*, participant: Participant, position: int, edit: Edit, then: int | None = None) -> Response:
    """`then` is the position that they go on to. An edit older than the stored one adds only its time."""
    move_to(participant, then or position)
    now = timezone.now()
    made_at, question_id = now - edit.late, participant.order[position - 1]
    response = participant.responses.filter(question=question_id).first() or Response(
        participant=participant, question_id=question_id, saved_at=edit.shown_at or made_at
    )
    if edit.shown_at:
        spent = min(max(made_at - max(edit.shown_at, response.saved_at), timedelta(0)), LONGEST_PAUSE)
        response.seconds = (response.seconds or 0) + spent.total_seconds()
    response.saved_at = min(max(response.saved_at, made_at), now)
    stamp = max(int(now.timestamp() * 1000), response.stamp + 1) if edit.stamp is None else edit.stamp
    if stamp > response.stamp:
        response.stamp, response.letters = stamp, edit.letters
        response.marked, response.page_used = edit.marked, edit.page_used
    response.save()
    return response


@transaction.atomic
def finish(*, participant: Participant) -> None:
    """Every question needs a tick. A blank would otherwise either count as wrong or let people drop the hard ones."""
    move_to(participant, len(participant.order) + 1)
    if missing := len(participant.order) - participant.responses.exclude(letters="").count():
        raise Refused(
            f"{counted(missing, 'question has', 'questions have')} no answer yet. If you are not sure, give your best "
            "guess."
        )
    participant.responses.update(handed_in=True)
    participant.finished_at = timezone.now()
    participant.save(update_fields=["finished_at"])
