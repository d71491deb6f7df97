"""Reading verdicts that were given elsewhere. They arrive handed in."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from django.utils import timezone

from civi.files.importing import Batch, reading
from civi.members import add_member
from civi.models import Member
from civi.tables import Row, Sheet
from curation.files.pages import required
from validation.models import CRITERIA, Question, Verdict
from validation.outcomes import current_questions

_PASSES = dict.fromkeys(["pass", "yes", "true", "1"], True) | dict.fromkeys(["fail", "no", "false", "0"], False)


@dataclass
class VerdictRecord:
    row: Row
    code: str
    validator: str
    passes: dict[str, bool]


def read_verdicts(sheet: Sheet, folder: Path) -> list[VerdictRecord]:
    return [_read_verdict(row) for row in sheet.rows]


def _read_verdict(row: Row) -> VerdictRecord:
    with reading(row, "id"):
        code = required(row, "id")
    with reading(row, "validator"):
        validator = required(row, "validator")
    for criterion in CRITERIA:
        if row.get(criterion).lower() not in _PASSES:
            raise row.problem(
                criterion, f"“{row.get(criterion)}” is not pass or fail, yes or no, true or false, 1 or 0."
            )
    return VerdictRecord(row, code, validator, {name: _PASSES[row.get(name).lower()] for name in CRITERIA})


def store_verdicts(batch: Batch, records: list[VerdictRecord]) -> None:
    questions: dict[str, list[Question]] = defaultdict(list)
    for question in current_questions(batch.study).only("code"):
        questions[question.code].append(question)
    members: dict[str, Member] = {member.name.casefold(): member for member in batch.study.members.all()}
    given: dict[int, list[Verdict]] = defaultdict(list)
    for verdict in Verdict.objects.filter(question__study=batch.study):
        given[verdict.question_id].append(verdict)

    new, now = [], timezone.now()
    for record in records:
        if len(questions[record.code]) != 1:
            fault = "belongs to several jurisdictions" if questions[record.code] else "is not in the study"
            raise record.row.problem("id", f"The question “{record.code}” {fault}.")
        question = questions[record.code][0]
        if record.validator.casefold() not in members:
            members[record.validator.casefold()] = add_member(study=batch.study, name=record.validator, roles=[])
        validator, others = members[record.validator.casefold()], given[question.pk]
        verdict = Verdict(
            question=question, validator=validator, note=record.row.get("note"), handed_in_at=now, **record.passes
        )
        if own := next((other for other in others if other.validator_id == validator.pk), None):
            if own.flags != verdict.flags:
                raise record.row.problem("", f"{validator.name} has already given another verdict on {record.code}.")
            batch.count("verdicts", "unchanged")
            continue
        if len(others) == 2:
            raise record.row.problem("validator", f"{record.code} already has its two verdicts.")
        verdict.seat = 3 - others[0].seat if others else 1
        others.append(verdict)
        new.append(verdict)
    Verdict.objects.bulk_create(new)
    batch.count("verdicts", "added", len(new))
