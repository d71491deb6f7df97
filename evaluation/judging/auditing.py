"""People grade a random sample of replies, without seeing the judge's grade or which system replied."""

import hashlib
import heapq
from dataclasses import dataclass
from functools import cached_property

from django.db import transaction
from django.db.models import QuerySet

from civi.audit import record
from civi.errors import Refused
from civi.models import Member, Study
from civi.text import counted
from evaluation.judging.agreement import people_grades
from evaluation.models import Answer, AuditGrade, Grade, JudgeAudit
from validation.models import Form, Release

_GOLDEN_RATIO = 0.618


def auditable_replies(release: Release) -> QuerySet[Answer]:
    """An empty reply is graded without a judge."""
    replies = Answer.objects.filter(run__release=release, run__form=Form.OPEN, run__parent=None, run__hidden=False)
    return replies.exclude(trace__reply="")


@transaction.atomic
def draw_judge_audit(*, release: Release, size: int, seed: int = 0, by: Member | None) -> JudgeAudit:
    """Ranked by a hash of names, and so unrelated to run, cell or grade."""
    names = auditable_replies(release).values_list("pk", "run__fingerprint", "question__code")
    rank = {pk: (hashlib.sha256(repr([seed, *name]).encode()).digest(), pk) for pk, *name in names.iterator()}
    if not rank:
        raise Refused(f"Release {release.name} has no graded replies yet. Evaluate a model on open questions first.")
    sample = heapq.nsmallest(size, rank, key=rank.__getitem__)
    summary = f"Drew {counted(len(sample), 'reply', 'replies')} of release {release.name} to grade, with seed {seed}"
    record(release.study, by, "judge_audit.drawn", summary)
    return release.judge_audits.create(seed=seed, population=len(rank), sample=sample)


@dataclass
class AuditProgress:
    """A reply is known by its position in the sample, from 1: its id would lead to its run."""

    audit: JudgeAudit

    @cached_property
    def grades(self) -> dict[int, AuditGrade]:
        """The audit's grades, by position."""
        given = people_grades(self.audit.release_id)
        return {position: given[pk] for position, pk in enumerate(self.audit.sample, 1) if pk in given}

    @property
    def waiting(self) -> int:
        return len(self.audit.sample) - len(self.grades)

    def next_for(self, member: Member) -> int | None:
        """Each person starts at another point of the random order, so that several can grade at once."""
        size = len(self.audit.sample)
        start = int(member.pk * _GOLDEN_RATIO % 1 * size)
        in_turn = ((start + step) % size + 1 for step in range(size))
        return next((position for position in in_turn if position not in self.grades), None)

    def is_final(self, position: int) -> bool:
        """The judge's grades are shown once a sample is finished, so a later change would not be blind."""
        return position in self.grades and (not self.waiting or self.grades[position].at < self.audit.created_at)


def latest_audit(release: Release) -> AuditProgress | None:
    audit = release.judge_audits.order_by("pk").last() if release.open_size else None
    return AuditProgress(audit) if audit else None


@transaction.atomic
def grade_reply(*, audit: JudgeAudit, position: int, grade: str, by: Member) -> bool:
    """Returns whether it counts. Where someone else was first, it is stored and theirs counts."""
    if grade not in Grade.values:
        raise Refused("Choose one of the four grades.")
    Study.lock(by.study_id)
    progress = AuditProgress(audit)
    counting = progress.grades.get(position)
    if counting and counting.by_id == by.pk:
        if counting.grade == grade:
            return True
        if progress.is_final(position):
            raise Refused("This grade can no longer change, because the judge’s own may have been seen.")
    AuditGrade.objects.create(answer_id=audit.sample[position - 1], grade=grade, by=by)
    return counting is None or counting.by_id == by.pk
