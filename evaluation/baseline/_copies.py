"""Recognising a person whose answers are imported again, so that a withdrawal holds for every copy.

Copies share the participant's code. An export carries the code. Another file is matched by its baseline's name and the
pseudonym.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping

from civi.models import Study
from civi.participants import pseudonym_key
from evaluation.baseline.models import Baseline, Participant, Withdrawal


def _name_key(study_id: int, baseline: str, pseudonym: str) -> str:
    return hashlib.sha256(f"{study_id}\n{baseline}\n{pseudonym_key(pseudonym)}".encode()).hexdigest()


def _name_keys(person: Participant) -> list[str]:
    baseline = person.baseline
    names = {baseline.name, baseline.first_name or baseline.name} if baseline.imported else ()
    return [_name_key(baseline.release.study_id, name, person.pseudonym) for name in names]


def remember_withdrawals(baseline: Baseline) -> None:
    """Keep a record of who has withdrawn. Call this before a baseline's participants are deleted."""
    withdrawn = baseline.participants.exclude(withdrawn_at=None)
    keys = [key for person in withdrawn for key in (person.code, *_name_keys(person))]
    Withdrawal.objects.bulk_create([Withdrawal(key=key) for key in keys], ignore_conflicts=True)


class KnownPeople:
    """Those who have withdrawn, and those whom the study has imported before."""

    def __init__(self, study: Study) -> None:
        self._study_id = study.pk
        people = Participant.objects.select_related("baseline__release").order_by("pk")
        self._withdrawn = set(Withdrawal.objects.values_list("key", flat=True))
        for person in people.exclude(withdrawn_at=None):
            self._withdrawn.update([person.code, *_name_keys(person)])
        self._namesakes: dict[str, list[Participant]] = defaultdict(list)
        for person in people.filter(baseline__release__study=study, baseline__imported=True):
            for key in _name_keys(person):
                self._namesakes[key].append(person)

    def has_withdrawn(self, baseline: str, pseudonym: str) -> bool:
        return not self._withdrawn.isdisjoint(
            [pseudonym_key(pseudonym), _name_key(self._study_id, baseline, pseudonym)]
        )

    def earlier_code(self, baseline: str, pseudonym: str, answers: Mapping[int, str], taken: Collection[str]) -> str:
        """The code of a namesake who gave the same letters wherever both answered. Others are other people."""
        for person in self._namesakes[_name_key(self._study_id, baseline, pseudonym)]:
            given = person.responses.values_list("question", "letters")
            alike = [answers[question] == letters for question, letters in given if answers.get(question)]
            if alike and all(alike) and person.code not in taken:
                return person.code
        return ""
