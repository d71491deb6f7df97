"""Actions of a human baseline, for any benchmark: briefings, links, consent, exclusion and withdrawal.

Everyone in the study can read the audit log and nobody can erase it, so it names participants by code.
"""

import re
import secrets
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone, translation
from django.utils.translation import gettext, gettext_noop

from civi.accounts import hash_token
from civi.audit import record
from civi.errors import Refused
from civi.models import Admission, Member, Study
from civi.models.participants import MAX_NAME, AbstractBaseline, AbstractParticipant
from civi.text import counted, normalise_space
from civi.translations import ENGLISH, LANGUAGES

ENDED = gettext_noop("This session has ended, so its answers can no longer change.")
MAX_LINKS_AT_ONCE = 200
CONSENT = gettext_noop(
    "I have read the information above. I take part of my own free will, and I know that I can withdraw at any time. "
    "I agree that my answers may be analysed and published without anything that identifies me."
)


def pseudonym_key(pseudonym: str) -> str:
    return unicodedata.normalize("NFKC", normalise_space(pseudonym)).casefold()


def lock_open(baseline: AbstractBaseline) -> None:
    """Lock its row until the transaction ends, and refuse unless it is open."""
    if not type(baseline)._default_manager.select_for_update(no_key=True).get(pk=baseline.pk).is_open:
        raise Refused(f"The baseline “{baseline.name}” is {'imported' if baseline.imported else 'closed'}.")


def default_wording(baseline: AbstractBaseline, language: str) -> dict[str, str]:
    with translation.override(language):
        return {"information": baseline.default_information(), "consent": gettext(CONSENT)}


def write_first_briefing(*, baseline: AbstractBaseline, information: str = "", by: Member | None) -> None:
    """Write a new baseline's information and consent in every language, unless `information` is given: the built-in
    translations would not say the same.
    """
    wordings = {code: default_wording(baseline, code) for code in ([ENGLISH] if information else LANGUAGES)}
    languages, english = list(wordings), wordings.pop(ENGLISH)
    english["information"] = information or english["information"]
    baseline.briefings.create(version=1, **english, languages=languages, translations=wordings, written_by=by)


@transaction.atomic
def revise_briefing(*, baseline: AbstractBaseline, by: Member | None, **fields: Any) -> Any:
    """Store any change as a new version. People who have agreed to an earlier one stay under it."""
    lock_open(baseline)
    latest = baseline.briefings.latest()
    if all(getattr(latest, name) == value for name, value in fields.items()):
        return latest
    briefing = baseline.briefings.create(version=latest.version + 1, written_by=by, **fields)
    summary = f"Wrote version {briefing.version} of the information, consent and rules of “{baseline.name}”"
    record(baseline.study, by, "baseline.briefed", summary)
    return briefing


def delete_baseline(baseline: AbstractBaseline) -> None:
    """Delete a baseline with its participants, consent and platform ids. Delete their work first."""
    baseline.participants.all().delete()
    baseline.briefings.all().delete()
    entry_link = baseline.entry_link
    baseline.delete()
    if entry_link:
        entry_link.delete()


@transaction.atomic
def close_baseline(*, baseline: AbstractBaseline, by: Member | None) -> None:
    """Close it for good, because participants then see their score."""
    lock_open(baseline)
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
    lock_open(baseline)
    if not 1 <= len(pseudonyms) <= MAX_LINKS_AT_ONCE or any(len(name) > MAX_NAME for name in pseudonyms):
        raise Refused(f"Give from 1 to {MAX_LINKS_AT_ONCE} pseudonyms, of at most {MAX_NAME} characters each.")
    uses = Counter(map(pseudonym_key, [*pseudonyms, *baseline.participants.values_list("pseudonym", flat=True)]))
    if repeated := [name for name in pseudonyms if uses[pseudonym_key(name)] > 1]:
        raise Refused(f"The pseudonym “{repeated[0]}” is in use. Each person needs their own.")
    tokens = dict(create_participant(baseline, pseudonym=pseudonym) for pseudonym in pseudonyms)
    summary = f"Made {counted(len(tokens), 'link')} for the baseline “{baseline.name}”"
    record(baseline.study, by, "baseline.invited", summary)
    return tokens


def create_participant(baseline: AbstractBaseline, **fields: Any) -> tuple[Any, str]:
    """A new participant, with the secret of their link. Call it with the baseline locked."""
    participant = baseline.participants.model(baseline=baseline, **fields)
    participant.assign_work()
    token = _give_token(participant)
    participant.save()
    return participant, token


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
    if participant.admission and re.search(
        rf"(?<!\w){re.escape(participant.admission.platform_id)}(?!\w)", reason, re.I
    ):
        raise Refused("Leave their platform id out of the reason, which stays in the audit log for good.")
    participant.excluded_because = reason.strip()
    participant.save(update_fields=["excluded_because"])
    record_about(participant, by, "excluded", "Excluded {}", why=participant.excluded_because)


@transaction.atomic
def include_participant(*, participant: AbstractParticipant, by: Member | None) -> None:
    if participant.excluded_because:
        participant.excluded_because = ""
        participant.save(update_fields=["excluded_because"])
        record_about(participant, by, "included", "Lifted the exclusion of {}")


def give_consent(*, participant: AbstractParticipant, version: int, language: str = "") -> None:
    """`language` is the one in which they read it, by default its first."""
    briefing = participant.baseline.briefings.latest()
    language = language or briefing.languages[0]
    if briefing.version != version or language not in briefing.languages:
        raise Refused(gettext("The information changed while you were reading it. Please read it again."))
    undecided = participant.baseline.participants.filter(pk=participant.pk, briefing=None)
    undecided.update(briefing=briefing, consented_at=timezone.now(), language=language)
    participant.refresh_from_db(fields=["briefing", "consented_at", "language"])


@transaction.atomic
def withdraw(*, participant: AbstractParticipant, by: Member | None = None) -> None:
    """Delete every copy of their work, leaving the pseudonym and dates. `by` is a researcher who was asked to."""
    Study.lock(participant.baseline.study.pk)  # An import under way may be making a copy.
    for person in [participant, *participant.copies()]:
        present = person.baseline.participants.filter(pk=person.pk, withdrawn_at=None)
        Admission.objects.filter(pk=person.admission_id or 0).update(platform_id="", redirected=False)
        if present.update(withdrawn_at=timezone.now(), finished_at=None, excluded_because="", admission=None):
            person.delete_work()
            actor = by if by and by.study_id == person.baseline.study.pk else None
            record_about(person, actor, "withdrew", "Deleted the answers of {}, who withdrew")
    participant.refresh_from_db()
