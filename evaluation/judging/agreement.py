"""How far a judge's grades agree with those that people gave blind, over all of a release's audited replies."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from civi.formatting import decimal, percent, percent_range
from civi.statistics.agreement import agreement
from civi.statistics.proportions import Rate
from civi.text import counted
from evaluation.models import AuditGrade, Grade, Judgement, Run


@dataclass(frozen=True)
class JudgeAgreement:
    judge: str
    pairs: Counter[tuple[str, str]]
    """How often each (person's grade, judge's grade) occurs."""

    @property
    def table(self) -> list[list[int]]:
        return [[self.pairs[person, judge] for judge in Grade.values] for person in Grade.values]

    @property
    def same_grade(self) -> Rate:
        return Rate(sum(self.pairs[grade, grade] for grade in Grade.values), self.pairs.total())

    @property
    def same_score(self) -> Rate:
        """Whether the reply is right or not, which is all that accuracy rests on."""
        alike = (n for (person, judge), n in self.pairs.items() if (person == Grade.RIGHT) == (judge == Grade.RIGHT))
        return Rate(sum(alike), self.pairs.total())

    @cached_property
    def kappa(self) -> float | None:
        return agreement(self.table).kappa.value

    def __str__(self) -> str:
        if not (same := self.same_grade).n:
            return f"Judged by {self.judge}, which people have not audited yet"
        kappa = f"; κ {decimal(self.kappa, 2)}" if self.kappa is not None else ""
        return (
            f"Judged by {self.judge}, which agrees with people on {percent(same.value)} of "
            f"{counted(same.n, 'audited reply', 'audited replies')} ({percent_range(same.interval)}{kappa})"
        )

    def as_json(self) -> dict[str, Any]:
        same = self.same_grade
        return {
            "n": same.n,
            "raw_agreement": same.value,
            "raw_agreement_ci": list(same.interval) if same.interval else None,
            "kappa": self.kappa,
            "right_or_not": self.same_score.value,
        }


def people_grades(release_id: int) -> dict[int, AuditGrade]:
    """By answer id: the latest grade of the first person to grade it."""
    return _counting(AuditGrade.objects.filter(answer__run__release=release_id))


def _counting(grades: QuerySet[AuditGrade]) -> dict[int, AuditGrade]:
    counting: dict[int, AuditGrade] = {}
    for given in grades.order_by("pk"):
        if counting.get(given.answer_id, given).by_id == given.by_id:
            counting[given.answer_id] = given
    return counting


def judge_agreement(release_id: int, judge: str) -> JudgeAgreement:
    return judge_agreements([(release_id, judge)])[release_id, judge]


def judge_agreements(wanted: Iterable[tuple[int, str]]) -> dict[tuple[int, str], JudgeAgreement]:
    """For each release's id and judge, in two queries for them all."""
    pairs: dict[tuple[int, str], Counter[tuple[str, str]]] = {one: Counter() for one in wanted}
    audited = AuditGrade.objects.filter(answer__run__release__in={release for release, _ in pairs})
    people = _counting(audited)
    judged = Judgement.objects.filter(answer__in=audited.values("answer"), model__in={judge for _, judge in pairs})
    for release, judge, pk, grade in judged.values_list("answer__run__release", "model", "answer", "grade"):
        if (release, judge) in pairs and pk in people:
            pairs[release, judge][people[pk].grade, grade] += 1
    return {(release, judge): JudgeAgreement(judge, counts) for (release, judge), counts in pairs.items()}


def agreements_of(runs: Iterable[Run]) -> list[JudgeAgreement]:
    """One for each judge of these runs. Multiple-choice runs have none, and cost no query."""
    return list(judge_agreements((run.release_id, run.judge) for run in runs if run.judge).values())


def judge_note(run: Run) -> str:
    """What stands beside each figure of an open run. It is "" for a multiple-choice one."""
    return "".join(map(str, agreements_of([run])))
