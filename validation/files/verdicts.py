"""Verdicts as files. Imported ones arrive handed in, and only handed-in ones are exported."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any

from django.utils import timezone

from civi.errors import Refused
from civi.files.batches import Batch
from civi.files.columns import TRUTHS, read_amount, read_count, read_moment, read_truth, settle_dates
from civi.files.problems import each, listed, reading, required
from civi.files.sources import Source
from civi.members import add_member
from civi.models import Member, Study
from civi.reviewing import SEATS
from civi.tables import Row, Sheet
from civi.text import counted, normalise_space
from validation.files.finding import ID_HEADERS, QUESTION_COLUMNS, QuestionColumns, QuestionFinder, first_written
from validation.judging.assigning import active_validators, sync_assignments
from validation.judging.blinding import open_verdicts, verdicts_visible_to
from validation.judging.verdicts import checked_note
from validation.models import CRITERIA, Question, Verdict

COLUMNS = (*QUESTION_COLUMNS, "revision", "validator", *CRITERIA, "note", "seconds", "given_at")
MAX_NAME = 120

_PASSES = TRUTHS | {"pass": True, "passed": True, "fail": False, "failed": False}


@dataclass
class VerdictRecord:
    row: Row
    validator: str
    revision: int | None
    fields: dict[str, Any]
    anonymous: bool
    """Whether the validator's name is a placeholder, as in a bundle. The study may then have this verdict already."""


def holds_verdicts(sheet: Sheet) -> bool:
    return "validator" in sheet.columns or all(criterion in sheet.columns for criterion in CRITERIA)


def read_verdicts(sheet: Sheet, source: Source) -> list[VerdictRecord]:
    for aliases in (ID_HEADERS, ["validator"], *([criterion] for criterion in CRITERIA)):
        sheet.require(*aliases)
    settle_dates(sheet.rows, "given_at")
    return each(sheet.rows, _read_verdict)


def _read_verdict(row: Row) -> VerdictRecord:
    with reading(row, *ID_HEADERS):
        required(row, *ID_HEADERS)
    with reading(row, "validator"):
        if len(validator := normalise_space(required(row, "validator"))) > MAX_NAME:
            raise Refused(f"A name may have at most {MAX_NAME} characters.")
    fields: dict[str, Any] = {criterion: _passes(row, criterion) for criterion in CRITERIA}
    with reading(row, "note"):
        fields["note"] = checked_note(row.get("note", "notes", "comment"))
    fields["seconds"] = read_amount(row, "seconds")
    if given_at := read_moment(row, "given_at"):
        fields["given_at"] = given_at
    return VerdictRecord(row, validator, read_count(row, "revision"), fields, bool(read_truth(row, "anonymous")))


def _passes(row: Row, criterion: str) -> bool:
    if (passes := _PASSES.get((typed := row.stored(criterion)).lower())) is None:
        fault = f"“{typed[:60]}” is not a verdict" if typed else "This is missing"
        raise row.problem(criterion, f"{fault}. Write pass or fail, yes or no, true or false, 1 or 0.")
    return passes


def _key(name: str) -> str:
    return unicodedata.normalize("NFKC", normalise_space(name)).casefold()


class _Validators:
    """Which member a name in a file means."""

    def __init__(self, study: Study) -> None:
        self.members = list(study.members.select_related("person"))
        accounts = [(member, member.person.username) for member in self.members if member.person]
        self.by_key: dict[str, list[Member]] = defaultdict(list)
        for member, _ in accounts:
            self.by_key[_key(member.name)].append(member)
        self.by_key |= {_key(mark + username): [member] for member, username in accounts for mark in ("", "@")}
        # Last, so that a file means the same when it is imported again after a namesake has joined.
        self.by_key |= {_key(member.name): [member] for member in self.members if not member.person}

    def find(self, study: Study, name: str) -> Member:
        found = self.by_key[_key(name)]
        if len(found) > 1:
            raise Refused(f"Several members are called {name}. Give the username.")
        if not found:
            found.append(add_member(study=study, name=name, roles=[]))
        return found[0]

    def name_of(self, member: Member) -> str:
        if member.person and self.by_key[_key(member.name)] != [member]:
            return f"@{member.person.username}"
        return member.name


def store_verdicts(batch: Batch, records: list[VerdictRecord]) -> None:
    store = _Store(batch)
    records = _without_unreleased(batch, store, records)
    # In the order of names, so that a pair of validators has the same seats however the rows are sorted.
    each(sorted(records, key=lambda record: _key(record.validator)), store.add)
    Verdict.objects.bulk_create(store.new, batch_size=2_000)
    batch.count("verdicts", "added", len(store.new))
    if store.blind:
        batch.notes.append(f"Kept as handed in, and not compared while still blind: {counted(store.blind, 'verdict')}.")
    if store.doubled:
        batch.count("verdicts", "skipped", store.doubled)
        batch.notes.append(f"Skipped {counted(store.doubled, 'anonymous verdict')} on questions judged here already.")
    if store.new:
        sync_assignments(batch.study, regardless=True)


def _without_unreleased(batch: Batch, store: "_Store", records: list[VerdictRecord]) -> list[VerdictRecord]:
    """Skip exported verdicts on questions that the study lacks, since a release's questions are only the accepted ones.

    In any other file, or if no question is found at all, an unknown id is a mistake and is refused later.
    """
    lacking = each(records, lambda record: record.row.values.keys() >= set(COLUMNS) and store.lacks_question(record))
    if all(lacking) or not any(lacking):
        return records
    codes = [record.row.get(*ID_HEADERS) for record in compress(records, lacking)]
    batch.count("verdicts", "skipped", len(codes))
    batch.notes.append(
        f"Skipped {counted(len(codes), 'verdict')} on questions or revisions that are not in the study: "
        f"{listed(list(dict.fromkeys(codes)))}. Agreement and acceptance rates here leave them out. To bring them in, "
        "export the questions from the whole study (--all), not from a release, and import both files again."
    )
    return [record for record, lacks in zip(records, lacking, strict=True) if not lacks]


class _Store:
    def __init__(self, batch: Batch) -> None:
        study = batch.study
        self._batch, self._now, self._validators = batch, timezone.now(), _Validators(study)
        self._active = set(active_validators(study).values_list("pk", flat=True))
        questions = study.questions.filter(dropped="").only("study", "code", "jurisdiction", "revision")
        self._finder = QuestionFinder(study, questions.filter(revised_by=None))
        self._revisions: dict[tuple[int, str], dict[int, int]] = defaultdict(dict)
        for pk, place, code, number in questions.order_by("revision").values_list(
            "pk", "jurisdiction", "code", "revision"
        ):
            self._revisions[place, code][number] = pk
        self._given: dict[int, dict[int, Verdict]] = defaultdict(dict)
        for verdict in Verdict.objects.filter(validator__study=study):
            self._given[verdict.question_id][verdict.validator_id] = verdict
        self._judged = set(self._given)
        readable = verdicts_visible_to(batch.by) if batch.by else open_verdicts(study)
        self._readable = set(readable.values_list("pk", flat=True))
        self.new: list[Verdict] = []
        self.blind = self.doubled = 0

    def lacks_question(self, record: VerdictRecord) -> bool:
        with reading(record.row, *ID_HEADERS):
            latest = self._finder.look_up(record.row)
        return latest is None or (record.revision or 0) > latest.revision

    def add(self, record: VerdictRecord) -> None:
        latest = self._finder.find(record.row)
        revisions = self._revisions[latest.jurisdiction_id, latest.code]
        if record.anonymous and revisions.get(record.revision or latest.revision) in self._judged:
            self.doubled += 1
            return
        with reading(record.row, "validator"):
            validator = self._validators.find(self._batch.study, record.validator)
        with reading(record.row, "revision"):
            question = self._revision_meant(latest, record.revision, validator)
        verdict = Verdict(question_id=question, validator_id=validator.pk, handed_in_at=self._now, **record.fields)
        own = self._given[question].get(validator.pk)
        with reading(record.row, "validator"):
            if own and (own.handed_in_at or validator.pk in self._active):
                self._check_repeat(own, verdict, name=validator.name, code=latest.code)
            else:
                self._seat(verdict, code=latest.code)

    def _revision_meant(self, latest: Question, stated: int | None, validator: Member) -> int:
        revisions = self._revisions[latest.jurisdiction_id, latest.code]
        if stated is None:
            # An old file that is imported again after a repair must not pass for fresh verdicts on the repair.
            return next((pk for pk in revisions.values() if validator.pk in self._given[pk]), latest.pk)
        if stated not in revisions:
            raise Refused(
                f"The study has no revision {stated} of “{latest.code}”. Import its questions too, as CIVI exports "
                "them: they hold their earlier revisions."
            )
        return revisions[stated]

    def _check_repeat(self, own: Verdict, verdict: Verdict, *, name: str, code: str) -> None:
        if not own.handed_in_at:
            raise Refused(
                f"{name} has a verdict on “{code}” that is not handed in yet. Hand it in, or remove this row."
            )
        if own.pk and own.pk not in self._readable:
            self.blind += 1  # Saying whether it differs would give it away.
        elif own.flags != verdict.flags:
            raise Refused(
                f"{name} has already given another verdict on “{code}”. If it was repaired, give the revision."
            )
        self._batch.count("verdicts", "unchanged")

    def _seat(self, verdict: Verdict, *, code: str) -> None:
        """Give the verdict a free seat, deleting an inactive validator's draft if there is none."""
        others, validator = self._given[verdict.question_id], verdict.validator_id
        abandoned = [pk for pk, other in others.items() if not other.handed_in_at and pk not in self._active]
        if validator in abandoned or (abandoned and len(others) == SEATS):
            others.pop(validator if validator in abandoned else abandoned[0]).delete()
        if len(others) == SEATS:
            raise Refused(f"“{code}” already has its two verdicts.")
        verdict.seat = min({1, 2} - {other.seat for other in others.values()})
        others[validator] = verdict
        self.new.append(verdict)


def verdict_rows(study: Study, release: object, by: Member | None) -> Iterator[dict[str, Any]]:
    verdicts = verdicts_visible_to(by).exclude(handed_in_at=None) if by else open_verdicts(study)
    validators, columns = _Validators(study), QuestionColumns(study)
    names = {member.pk: validators.name_of(member) for member in validators.members}
    in_order = verdicts.order_by(first_written("question__"), "question", "validator__name", "seat")
    about = ("question__code", "question__jurisdiction", "question__revision")
    rows = in_order.values_list(*about, "validator", "note", "seconds", "given_at", *CRITERIA)
    for code, jurisdiction, revision, validator, note, seconds, given_at, *passes in rows.iterator():
        yield {
            **columns(code, jurisdiction),
            "revision": revision,
            "validator": names[validator],
            **{criterion: "pass" if passed else "fail" for criterion, passed in zip(CRITERIA, passes, strict=True)},
            "note": note,
            "seconds": round(seconds, 2) if seconds else None,
            "given_at": given_at.isoformat(timespec="seconds"),
        }
