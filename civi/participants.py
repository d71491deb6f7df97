"""Actions of a human baseline, for any benchmark: briefings, links, consent, exclusion and withdrawal.

Everyone in the study can read the audit log and nobody can erase it, so it names participants by code.
"""

import secrets
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone

from civi.accounts import hash_token
from civi.audit import record
from civi.errors import Refused
from civi.models import Member, Study
from civi.models.participants import MAX_NAME, AbstractBaseline, AbstractParticipant
from civi.text import counted, normalise_space

ENDED = "This session has ended, so its answers can no longer change."
MAX_LINKS_AT_ONCE = 200
CONSENT = (
    "I have read the information above. I take part of my own free will, and I know that I can withdraw at any time. "
    "I agree that my answers may be analysed and published without anything that identifies me."
)


def pseudonym_key(pseudonym: str) -> str:
    return unicodedata.normalize("NFKC", normalise_space(pseudonym)).casefold()


def _lock_open(baseline: AbstractBaseline) -> None:
    if not type(baseline)._default_manager.select_for_update(no_key=True).get(pk=baseline.pk).is_open:
        raise Refused(f"The baseline “{baseline.name}” is {'imported' if baseline.imported else 'closed'}.")


@transaction.atomic
def revise_briefing(*, baseline: AbstractBaseline, by: Member | None, **fields: Any) -> Any:
    """Store any change as a new version. People who have agreed to an earlier one stay under it."""
    _lock_open(baseline)
    latest = baseline.briefings.latest()
    if all(getattr(latest, name) == value for name, value in fields.items()):
        return latest
    briefing = baseline.briefings.create(version=latest.version + 1, written_by=by, **fields)
    summary = f"Wrote version {briefing.version} of the information, consent and rules of “{baseline.name}”"
    record(baseline.study, by, "baseline.briefed", summary)
    return briefing


@transaction.atomic
def close_baseline(*, baseline: AbstractBaseline, by: Member | None) -> None:
    """Close it for good, because participants then see their score."""
    _lock_open(baseline)
    baseline.closed_at = timezone.now()
    baseline.save(update_fields=["closed_at"])
    record(baseline.study, by, "baseline.closed", f"Closed the baseline “{baseline.name}”")


def unused_pseudonyms(baseline: AbstractBaseline, number: int, *, prefix: str = "P") -> list[str]:
    taken = set(map(pseudonym_key, baseline.participants.values_list("pseudonym", flat=True)))
    names = (f"{prefix}{index}" for index in range(1, len(taken) + number + 1))
    return [name for name in names if pseudonym_key(name) not in taken][:number]


@transaction.atomic
def add_participants(*, baseline: AbstractBaseline, pseudonyms: Sequence[str], by: Member | None) -> dict[Any, str]:
    """Add people, and return each with the secret of their link. Only its hash is kept."""
    _lock_open(baseline)
    if not 1 <= len(pseudonyms) <= MAX_LINKS_AT_ONCE or any(len(name) > MAX_NAME for name in pseudonyms):
        raise Refused(f"Give from 1 to {MAX_LINKS_AT_ONCE} pseudonyms, of at most {MAX_NAME} characters each.")
    uses = Counter(map(pseudonym_key, [*pseudonyms, *baseline.participants.values_list("pseudonym", flat=True)]))
    if repeated := [name for name in pseudonyms if uses[pseudonym_key(name)] > 1]:
        raise Refused(f"The pseudonym “{repeated[0]}” is in use. Each person needs their own.")
    tokens = {}
    for pseudonym in pseudonyms:
        participant = baseline.participants.model(baseline=baseline, pseudonym=pseudonym)
        participant.assign_work()
        token = _give_token(participant)
        participant.save()
        tokens[participant] = token
    summary = f"Made {counted(len(tokens), 'link')} for the baseline “{baseline.name}”"
    record(baseline.study, by, "baseline.invited", summary)
    return tokens


def _give_token(participant: AbstractParticipant) -> str:
    token = secrets.token_urlsafe(24)
    participant.token_hash = hash_token(token)
    return token


def record_about(
    participant: AbstractParticipant, by: Member | None, action: str, summary: str, *, why: str = ""
) -> None:
    """Write an audit event about a participant. `summary` has `{}` where their code goes."""
    baseline = participant.baseline
    text = summary.format(f"participant {participant.code} of “{baseline.name}”") + (why and f": {why}")
    record(baseline.study, by, f"participant.{action}", text)


@transaction.atomic
def reissue_link(*, participant: AbstractParticipant, by: Member | None) -> str:
    """Replace their link. It is possible after closing too, since a link is also the way to withdraw."""
    if participant.baseline.imported or participant.withdrawn_at:
        raise Refused(f"{participant.pseudonym} {'has withdrawn' if participant.withdrawn_at else 'was imported'}.")
    token = _give_token(participant)
    participant.save(update_fields=["token_hash"])
    record_about(participant, by, "reissued", "Made a new link for {}")
    return token


@transaction.atomic
def revoke_link(*, participant: AbstractParticipant, by: Member | None) -> None:
    if participant.token_hash:
        participant.token_hash = ""
        participant.save(update_fields=["token_hash"])
        record_about(participant, by, "revoked", "Revoked the link of {}")


@transaction.atomic
def exclude_participant(*, participant: AbstractParticipant, reason: str, by: Member | None) -> None:
    if not reason.strip():
        raise Refused("Say why this person is left out of the results.")
    participant.excluded_because = reason.strip()
    participant.save(update_fields=["excluded_because"])
    record_about(participant, by, "excluded", "Excluded {}", why=participant.excluded_because)


@transaction.atomic
def include_participant(*, participant: AbstractParticipant, by: Member | None) -> None:
    if participant.excluded_because:
        participant.excluded_because = ""
        participant.save(update_fields=["excluded_because"])
        record_about(participant, by, "included", "Lifted the exclusion of {}")


def give_consent(*, participant: AbstractParticipant, version: int) -> None:
    briefing = participant.baseline.briefings.latest()
    if briefing.version != version:
        raise Refused("The information changed while you were reading it. Please read it again.")
    undecided = participant.baseline.participants.filter(pk=participant.pk, briefing=None)
    undecided.update(briefing=briefing, consented_at=timezone.now())
    participant.refresh_from_db(fields=["briefing", "consented_at"])


@transaction.atomic
def withdraw(*, participant: AbstractParticipant, by: Member | None = None) -> None:
    """Delete every copy of their work, leaving the pseudonym and dates. `by` is a researcher who was asked to."""
    Study.lock(participant.baseline.study.pk)  # An import under way may be making a copy.
    for person in [participant, *participant.copies()]:
        present = person.baseline.participants.filter(pk=person.pk, withdrawn_at=None)
        if present.update(withdrawn_at=timezone.now(), finished_at=None, excluded_because=""):
            person.delete_work()
            actor = by if by and by.study_id == person.baseline.study.pk else None
            record_about(person, actor, "withdrew", "Deleted the answers of {}, who withdrew")
    participant.refresh_from_db()
