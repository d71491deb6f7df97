"""Scores, derived again from the stored replies and readings. Nothing here calls a model."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce

from civi.audit import record
from civi.models import Member
from civi.text import counted
from evaluation.models import Answer, Extraction, ReadingCheck, Run
from evaluation.models.answers import SCORE_FIELDS
from evaluation.reading import read_selection
from evaluation.scoring import deciding_letters, is_correct

BATCH = 2000


class Changes(NamedTuple):
    to_right: int
    to_wrong: int

    def __str__(self) -> str:
        return f"{counted(self.to_right, 'answer')} turned right and {self.to_wrong:,} turned wrong"


def mark_rescored(run_ids: Collection[int]) -> None:
    """Mark runs as rescored. Call first in the transaction: it also locks the runs against another rescoring."""
    parents = Run.objects.filter(pk__in=run_ids).values("parent")
    Run.objects.filter(Q(pk__in=run_ids) | Q(pk__in=parents)).update(scores_version=F("scores_version") + 1)


def rescore(*, run: Run, by: Member | None) -> Changes:
    """Read every reply of the run and its children again with today's rules."""
    # An imported run keeps its own letters. Reading takes seconds, so it is done before the database is locked.
    replies = Answer.objects.filter(run__in=run.family(), run__imported=False, grade=None)
    rows = replies.values_list("pk", "trace__reply", "question__options", "question__stem").iterator(BATCH)
    by_rules = {pk: read_selection(reply, options, stem) for pk, reply, options, stem in rows}
    with transaction.atomic():
        changes = derive_scores(run, by_rules=by_rules)
        record(run.release.study, by, "run.rescored", f"Rescored {run}: {changes}", run=run.pk)
    return changes


def derive_scores(run: Run, *, only: int | None = None, by_rules: Mapping[int, str | None] | None = None) -> Changes:
    """Bring the scores of the run and its children, or `only` of one answer, into line with their readings."""
    mark_rescored(list(run.family().values_list("pk", flat=True)))
    answers = Answer.objects.filter(run__in=run.family(), grade=None, **({"pk": only} if only else {}))
    extractions = Extraction.objects.filter(answer__in=answers, model=F("answer__run__extractor"))
    extracted = dict(extractions.values_list("answer", "letters"))
    checked = dict(ReadingCheck.objects.filter(answer__in=answers).order_by("pk").values_list("answer", "letters"))
    updates, turned = defaultdict(list), []
    for pk, gold, imported, *stored in answers.values_list("pk", "question__answer", "run__imported", *SCORE_FIELDS):
        rules, extractor, corrected, _, was_correct = stored
        if imported and pk not in checked:
            continue
        if not imported:
            rules, extractor = (by_rules or {}).get(pk, rules), extracted.get(pk)
        if pk in checked:
            machine = deciding_letters(rules=rules, extractor=extractor) or ""
            corrected = None if checked[pk] == machine else checked[pk]
        letters = deciding_letters(rules=rules, extractor=extractor, corrected=corrected)
        scores = (rules, extractor, corrected, letters, correct := is_correct(letters, gold))
        if scores != tuple(stored):
            updates[scores].append(pk)
        if correct != was_correct:
            turned.append(correct)
    for scores, pks in updates.items():
        for start in range(0, len(pks), BATCH):
            Answer.objects.filter(pk__in=pks[start : start + BATCH]).update(
                **dict(zip(SCORE_FIELDS, scores, strict=True))
            )
    return Changes(turned.count(True), turned.count(False))


def unread_replies(run: Run) -> QuerySet[Answer]:
    """Those of the run and its children that its extractor has still to read. A researcher's check stands in for it."""
    if not run.wanted_extractor:
        return Answer.objects.none()
    return Answer.objects.filter(run__in=run.family(), checks=None).exclude(extractions__model=run.wanted_extractor)


def choose_reader(run: Run, extractor: str, by: Member | None) -> None:
    """`extractor` is "" for the rules. They decide until the extractor has read every reply, so readers never mix."""
    if run.is_open or extractor == run.wanted_extractor:
        return
    former, run.extractor, run.next_extractor = run.extractor, "", extractor
    run.family().update(extractor="", next_extractor=extractor)
    if not settle_reader(run, by) and former:
        _score_with_new_reader(run, by)


def settle_reader(run: Run, by: Member | None) -> bool:
    """Let the next extractor take over if it has read every reply, and say whether it did."""
    if not run.next_extractor or unread_replies(run).exists():
        return False
    run.extractor, run.next_extractor = run.next_extractor, ""
    run.family().update(extractor=run.extractor, next_extractor="")
    _score_with_new_reader(run, by)
    return True


def rescore_stragglers(run: Run) -> None:
    """Rescore the answers that a rescoring missed.

    On PostgreSQL, an answer that was being stored while the reader changed is scored by the former one.
    """
    due = Extraction.objects.filter(answer=OuterRef("pk"), model=run.extractor).values("letters")
    answers = Answer.objects.filter(run__in=run.family())
    answers = answers.alias(due=Coalesce(Subquery(due), Value("?")), used=Coalesce("extractor_letters", Value("?")))
    if answers.exclude(due=F("used")).exists():
        derive_scores(run)


def _score_with_new_reader(run: Run, by: Member | None) -> None:
    if run.answers.exists():
        summary = f"{run} is now read by {run.extractor or 'the rules'}: {derive_scores(run)}"
        record(run.release.study, by, "run.reader_changed", summary, run=run.pk)
