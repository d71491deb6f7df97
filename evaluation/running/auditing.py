"""A researcher's check of how replies were read. Nothing here shows a gold answer or whether a reply was right."""

import hashlib
import heapq
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

from django.db import transaction
from django.db.models import F, Q

from civi.audit import record
from civi.errors import Refused
from civi.models import Member, Task
from civi.statistics.proportions import Interval, share, wilson
from evaluation.models import Answer, ReadingAudit, ReadingCheck, Run
from evaluation.running.rescoring import derive_scores, settle_reader
from evaluation.scoring import deciding_letters
from validation.letters import LETTERS
from validation.models import Release

PAPER_SAMPLE = 100


def draw_audit(*, release: Release, size: int = PAPER_SAMPLE, seed: int = 0, by: Member | None) -> ReadingAudit:
    """Ranked by a hash of names, not of database ids, and so unrelated to run, cell or correctness."""
    replies = Answer.objects.filter(run__release=release, run__hidden=False).exclude(run__parent__hidden=True)
    replies = replies.filter(grade=None).exclude(run__imported=True, trace__reply="")
    names = replies.values_list("pk", "run__model", "run__condition", "run__repeat", "question__code")
    rank = {
        pk: hashlib.sha256(repr([seed, *name]).encode()).digest()[:8] + pk.to_bytes(8) for pk, *name in names.iterator()
    }
    if not rank:
        raise Refused(f"Release {release.name} has no replies to check yet. Evaluate a model first.")
    differ = replies.filter(rule_letters__isnull=False, extractor_letters__isnull=False)
    differ = differ.exclude(rule_letters=F("extractor_letters"))
    failed_tasks = Task.objects.filter(job__study=release.study, kind="extract", state=Task.State.FAILED)
    unread = replies.filter(Q(letters=None) | Q(pk__in=failed_tasks.values("item")))
    abstained = replies.filter(rule_letters=None, run__imported=False)
    groups = [set(group.values_list("pk", flat=True)) & rank.keys() for group in (differ, unread, abstained)]
    doubtful = dict.fromkeys(pk for group in groups for pk in sorted(group, key=rank.__getitem__))
    with transaction.atomic():
        audit = ReadingAudit.objects.create(
            release=release,
            seed=seed,
            population=len(rank),
            doubtful=list(doubtful),
            sample=heapq.nsmallest(size, rank, key=rank.__getitem__),
        )
        summary = f"Drew {len(audit.sample):,} replies of release {release.name} to check, with seed {seed}"
        record(release.study, by, "readings.drawn", summary)
    return audit


@dataclass(frozen=True)
class Queue:
    """One list of an audit, and how far it has been checked."""

    name: str
    answers: list[int]
    outcomes: list[bool]
    """Whether each checked reading was confirmed."""
    waiting: list[int]

    @property
    def checked(self) -> int:
        return len(self.outcomes)

    @property
    def confirmed(self) -> int:
        return sum(self.outcomes)

    @property
    def share_confirmed(self) -> float | None:
        return share(self.confirmed, self.checked)

    @property
    def interval(self) -> Interval | None:
        return wilson(self.confirmed, self.checked)


def queues_of(audit: ReadingAudit) -> dict[str, Queue]:
    checks = ReadingCheck.objects.filter(answer__run__release=audit.release_id).order_by("pk")
    confirmed = {pk: read == given for pk, read, given in checks.values_list("answer", "machine_letters", "letters")}

    def queue(name: str, answers: list[int], counted: Iterable[int]) -> Queue:
        return Queue(name, answers, [confirmed[pk] for pk in counted], [pk for pk in answers if pk not in confirmed])

    return {
        "doubtful": queue("doubtful", audit.doubtful, filter(confirmed.__contains__, audit.doubtful)),
        # A doubtful reply, checked ahead of its turn in the sample, would bias the share until then.
        "sample": queue("sample", audit.sample, takewhile(confirmed.__contains__, audit.sample)),
    }


def machine_letters(answer: Answer) -> str:
    """What the answer was scored on before any check. An imported answer may have come with its letters corrected."""
    if answer.run.imported:
        first = answer.checks.order_by("pk").first()
        return first.machine_letters if first else answer.letters or ""
    return deciding_letters(rules=answer.rule_letters, extractor=answer.extractor_letters) or ""


@transaction.atomic
def check_reading(*, answer: Answer, letters: str, by: Member) -> None:
    """The same check twice is stored once. A later, different one replaces it, and both stay in the log."""
    letters = "".join(sorted(set(letters)))
    if not set(letters) <= set(LETTERS[: len(answer.question.options)]):
        raise Refused("Choose among the question’s own options.")
    run = Run.objects.select_for_update(no_key=True).get(pk=answer.run.parent_id or answer.run_id)
    answer.refresh_from_db(fields=["rule_letters", "extractor_letters", "letters"])
    latest = answer.checks.order_by("pk").last()
    if latest and latest.letters == letters:
        return
    ReadingCheck.objects.create(answer=answer, machine_letters=machine_letters(answer), letters=letters, by=by)
    if letters != (before := answer.letters or ""):
        summary = f"Corrected the reading of reply {answer.pk} from {_listed(before)} to {_listed(letters)}"
        record(by.study, by, "reading.corrected", summary, answer=answer.pk, before=before, after=letters)
        derive_scores(run, only=answer.pk)
    settle_reader(run, by)


def _listed(letters: str) -> str:
    return ", ".join(letters) or "no selection"
