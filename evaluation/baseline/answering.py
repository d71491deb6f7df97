"""What participants do: answer and finish."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext, ngettext

from civi.errors import Refused
from civi.outbox import advance_version
from civi.participants import ENDED
from evaluation.baseline.models import AbstractResponse, Participant

LONGEST_PAUSE = timedelta(minutes=15)
"""A longer silence on one question is a break, and counts as only this much."""


@dataclass(frozen=True)
class Edit:
    """One question's whole form, as it stood at one moment."""

    letters: str
    marked: bool = False
    page_used: str = ""
    stamp: int | None = None
    """Orders edits that name no version, as a 0.1 page sends them: milliseconds since 1970. None means now."""
    shown_at: datetime | None = None
    late: timedelta = timedelta(0)
    """How long it waited on the device for a connection."""
    version: int | None = None
    next_version: int | None = None
    """See `civi.outbox.advance_version`."""
    untouched: frozenset[str] = frozenset()
    """The fields that are as the page first showed them. Only an edit without a version needs them."""


def move_to(participant: Participant, position: int) -> None:
    """Inside a transaction this also locks the person's row, so nothing is saved past a finish or a withdrawal."""
    answering = Participant.objects.filter(
        pk=participant.pk, briefing__isnull=False, finished_at=None, withdrawn_at=None
    )
    if not participant.baseline.is_open or not answering.update(position=position):
        raise Refused(gettext(ENDED))
    participant.position = position


@transaction.atomic
def save_response(*, participant: Participant, position: int, edit: Edit, then: int | None = None) -> AbstractResponse:
    """Saves an edit and the time that it took. `then` is the position that they go on to."""
    move_to(participant, then or position)
    now = timezone.now()
    made_at, response = now - edit.late, participant.response_to(participant.order[position - 1])
    if not response.pk:
        response.saved_at = edit.shown_at or made_at
    changes = _changes(response, edit, made_at)
    conflict = (
        gettext("On another device or in another tab, you have since ticked %s.") % ", ".join(response.letters)
        if response.letters
        else gettext("On another device or in another tab, you have since ticked nothing.")
    )
    response.version = advance_version(
        response.version, seen=edit.version, proposed=edit.next_version, unchanged=not changes, conflict=conflict
    )
    if changes:
        vars(response).update(changes, stamp=_stamp(edit, made_at))
    if edit.shown_at:
        spent = min(max(made_at - max(edit.shown_at, response.saved_at), timedelta(0)), LONGEST_PAUSE)
        response.seconds = (response.seconds or 0) + spent.total_seconds()
    response.saved_at = min(max(response.saved_at, made_at), now)
    response.save()
    return response


def _stamp(edit: Edit, made_at: datetime) -> int:
    """A device's own stamp counts only up to the server's time, so that a fast clock wins nothing."""
    latest = int(made_at.timestamp() * 1000)
    return latest if edit.stamp is None else min(edit.stamp, latest)


def _changes(response: AbstractResponse, edit: Edit, made_at: datetime) -> dict[str, object]:
    """The fields to overwrite. An edit with a stamp changes nothing that was edited after it."""
    stored_at = min(response.stamp, int(response.saved_at.timestamp() * 1000))
    if edit.stamp is not None and _stamp(edit, made_at) <= stored_at:
        return {}
    values = {"letters": edit.letters, "marked": edit.marked, "page_used": edit.page_used}
    changes: dict[str, object] = {name: value for name, value in values.items() if value != getattr(response, name)}
    # If no touched field differs, the person has put a field back to what the page first showed.
    return {name: value for name, value in changes.items() if name not in edit.untouched} or changes


@transaction.atomic
def finish(*, participant: Participant) -> None:
    """Every question needs a tick. A blank would otherwise either count as wrong or let people drop the hard ones."""
    move_to(participant, len(participant.order) + 1)
    if missing := len(participant.order) - sum(bool(letters) for letters, _ in participant.ticks().values()):
        message = ngettext(
            "%d question has no answer yet. If you are not sure, give your best guess.",
            "%d questions have no answer yet. If you are not sure, give your best guess.",
            missing,
        )
        raise Refused(message % missing)
    participant.responses.update(handed_in=True)
    participant.finished_at = timezone.now()
    participant.save(update_fields=["finished_at"])
