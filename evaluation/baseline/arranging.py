"""What researchers do: set a baseline up, hand out links, exclude people and close it.

Everyone in the study can read the audit log and nobody can erase it, so it names participants by code.
"""

import random
import secrets
from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone

from civi.accounts import hash_token
from civi.audit import record
from civi.errors import Refused
from civi.models import Member
from civi.text import counted, normalise_space
from evaluation.baseline import wording
from evaluation.baseline.models import MAX_NAME, Baseline, Briefing, Participant
from evaluation.subsets import draw_subset
from validation.models import Release

MAX_LINKS_AT_ONCE = 200


def pseudonym_key(pseudonym: str) -> str:
    return normalise_space(pseudonym).casefold()


@transaction.atomic
def create_baseline(
    *, release: Release, name: str, size: int, seed: int = 0, information: str = "", by: Member | None
) -> Baseline:
    subset = draw_subset(release=release, size=size, seed=seed, by=by)
    if release.baselines.filter(name=name).exists():
        raise Refused(f"Release {release.name} already has a baseline named “{name}”.")
    baseline = Baseline.objects.create(release=release, subset=subset, name=name, created_by=by)
    baseline.briefings.create(
        version=1, information=information or wording.default_information(size), consent=wording.CONSENT, written_by=by
    )
    record(release.study, by, "baseline.created", f"Opened the baseline “{name}” on the subset “{subset.name}”")
    return baseline


def _lock_open(baseline: Baseline) -> None:
    if not Baseline.objects.select_for_update(no_key=True).get(pk=baseline.pk).is_open:
        raise Refused(f"The baseline “{baseline.name}” is {'imported' if baseline.imported else 'closed'}.")


@transaction.atomic
def revise_briefing(*, baseline: Baseline, by: Member | None, **fields: Any) -> Briefing:
    """Any change makes a new version. People who have agreed to an earlier one stay under it."""
    _lock_open(baseline)
    latest = baseline.briefings.latest()
    if all(getattr(latest, name) == value for name, value in fields.items()):
        return latest
    briefing = baseline.briefings.create(version=latest.version + 1, written_by=by, **fields)
    summary = f"Wrote version {briefing.version} of the information, consent and rules of “{baseline.name}”"
    record(baseline.release.study, by, "baseline.briefed", summary)
    return briefing


@transaction.atomic
def close_baseline(*, baseline: Baseline, by: Member | None) -> None:
    """For good, because participants then see their score."""
    _lock_open(baseline)
    baseline.closed_at = timezone.now()
    baseline.save(update_fields=["closed_at"])
    record(baseline.release.study, by, "baseline.closed", f"Closed the baseline “{baseline.name}”")


def unused_pseudonyms(baseline: Baseline, number: int, *, prefix: str = "P") -> list[str]:
    taken = set(map(pseudonym_key, baseline.participants.values_list("pseudonym", flat=True)))
    names = (f"{prefix}{index}" for index in range(1, len(taken) + number + 1))
    return [name for name in names if pseudonym_key(name) not in taken][:number]


@transaction.atomic
def add_participants(*, baseline: Baseline, pseudonyms: Sequence[str], by: Member | None) -> dict[Participant, str]:
    """Each with the secret of their link. Only its hash is kept."""
    _lock_open(baseline)
    if not 1 <= len(pseudonyms) <= MAX_LINKS_AT_ONCE or any(len(name) > MAX_NAME for name in pseudonyms):
        raise Refused(f"Give from 1 to {MAX_LINKS_AT_ONCE} pseudonyms, of at most {MAX_NAME} characters each.")
    uses = Counter(map(pseudonym_key, [*pseudonyms, *baseline.participants.values_list("pseudonym", flat=True)]))
    if repeated := [name for name in pseudonyms if uses[pseudonym_key(name)] > 1]:
        raise Refused(f"The pseudonym “{repeated[0]}” is in use. Each person needs their own.")
    questions = sorted(baseline.subset.questions.values_list("pk", flat=True))
    tokens = {}
    for pseudonym in pseudonyms:
        participant = Participant(baseline=baseline, pseudonym=pseudonym)
        participant.order = random.Random(participant.code).sample(questions, len(questions))
        token = _give_token(participant)
        participant.save()
        tokens[participant] = token
    summary = f"Made {counted(len(tokens), 'link')} for the baseline “{baseline.name}”"
    record(baseline.release.study, by, "baseline.invited", summary)
    return tokens


def _give_token(participant: Participant) -> str:
    token = secrets.token_urlsafe(24)
    participant.token_hash = hash_token(token)
    return token


def record_about(participant: Participant, by: Member | None, action: str, summary: str, *, why: str = "") -> None:
    """`summary` has `{}` where the participant goes."""
    baseline = participant.baseline
    text = summary.format(f"participant {participant.code} of “{baseline.name}”") + (why and f": {why}")
    record(baseline.release.study, by, f"participant.{action}", text)


@transaction.atomic
def reissue_link(*, participant: Participant, by: Member | None) -> str:
    """The old link stops working. It is possible after closing too, since a link is also the way to withdraw."""
    if participant.baseline.imported or participant.withdrawn_at:
        raise Refused(f"{participant.pseudonym} {'has withdrawn' if participant.withdrawn_at else 'was imported'}.")
    token = _give_token(participant)
    participant.save(update_fields=["token_hash"])
    record_about(participant, by, "reissued", "Made a new link for {}")
    return token


@transaction.atomic
def revoke_link(*, participant: Participant, by: Member | None) -> None:
    if participant.token_hash:
        participant.token_hash = ""
        participant.save(update_fields=["token_hash"])
        record_about(participant, by, "revoked", "Revoked the link of {}")


@transaction.atomic
def exclude_participant(*, participant: Participant, reason: str, by: Member | None) -> None:
    if not reason.strip():
        raise Refused("Say why this person is left out of the results.")
    participant.excluded_because = reason.strip()
    participant.save(update_fields=["excluded_because"])
    record_about(participant, by, "excluded", "Excluded {}", why=participant.excluded_because)


@transaction.atomic
def include_participant(*, participant: Participant, by: Member | None) -> None:
    if participant.excluded_because:
        participant.excluded_because = ""
        participant.save(update_fields=["excluded_because"])
        record_about(participant, by, "included", "Lifted the exclusion of {}")
