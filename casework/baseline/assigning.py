"""Which cases a baseline and each of its participants get, and the drafts in which they work them."""

import hashlib
import random
from collections import Counter
from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext

from casework.desk.drafts import discard_draft
from casework.models import Case, CaseBaseline, CaseParticipant, Draft
from civi.errors import Refused
from civi.grouping import grouped
from civi.participants import ENDED


def draw_cases(cases: Iterable[Case], size: int, seed: int) -> list[Case]:
    """A seeded draw that takes one case from each family before it takes a second from any."""

    def lot(name: str) -> bytes:
        return hashlib.sha256(f"{seed} {name}".encode()).digest()

    families = grouped(sorted(cases, key=lambda case: lot(case.code)), lambda case: case.family)
    turns = [(turn, lot(family), case) for family, members in families.items() for turn, case in enumerate(members)]
    return [case for *_, case in sorted(turns, key=lambda turn: turn[:2])][:size]


def next_cases(baseline: CaseBaseline, code: str) -> list[int]:
    """A new participant's cases, in an order of their own: those that the fewest people have.

    Where there is a choice they get no two of a family, since the first would teach them the second.
    """
    present = baseline.participants.filter(excluded_because="").exclude(token_hash="", finished_at=None)
    given = Counter(pk for order in present.values_list("order", flat=True) for pk in order)
    family = dict(baseline.release.cases.values_list("pk", "family"))
    left, chosen, met = list(baseline.case_ids), [], Counter[str]()
    for _ in range(baseline.cases_each):
        left.remove(pk := min(left, key=lambda pk: (met[family[pk]], given[pk])))
        chosen.append(pk)
        met[family[pk]] += 1
    return random.Random(code).sample(chosen, len(chosen))


def _lock(participant: CaseParticipant) -> CaseParticipant:
    return CaseParticipant.objects.select_for_update(no_key=True).get(pk=participant.pk)


def draft_of(participant: CaseParticipant, position: int) -> Draft:
    """Their draft of the case at a position, from 1. It is made when they first open the case."""
    drafts = Draft.objects.filter(of_participant__participant=participant, of_participant__position=position)
    if draft := drafts.select_related("case").first():
        return draft
    with transaction.atomic():
        if _lock(participant).phase != "answering":
            raise Refused(gettext(ENDED))
        if not (draft := drafts.first()):
            draft = Draft.objects.create(case_id=participant.order[position - 1])
            participant.work.create(position=position, draft=draft)
        return draft


def finish_if_done(participant: CaseParticipant) -> None:
    """Mark the participant as finished once each of their cases is handed in or given up.

    Call it in that transaction.
    """
    if _lock(participant).phase != "answering":
        raise Refused(gettext(ENDED))
    if participant.work.exclude(draft__submission=None).count() == len(participant.order):
        CaseParticipant.objects.filter(pk=participant.pk).update(finished_at=timezone.now())


def delete_work(participant: CaseParticipant) -> None:
    """Their drafts, uploads, submissions and grades."""
    drafts = list(Draft.objects.filter(of_participant__participant=participant))
    participant.work.all().delete()
    for draft in drafts:
        discard_draft(draft=draft)
    CaseParticipant.objects.filter(pk=participant.pk).update(order=[])
