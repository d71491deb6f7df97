"""Human answers as rows in a file: read from elsewhere, and written without identities."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, QuerySet
from django.utils import timezone

from civi.errors import Refused
from civi.files.batches import Batch
from civi.files.columns import read_amount
from civi.files.problems import each, listed, reading, required
from civi.files.sources import Source
from civi.models import Member, Study
from civi.models.participants import CODE_PATTERN, MAX_NAME, new_code
from civi.participants import exclude_participant, pseudonym_key
from civi.tables import Row, Sheet
from civi.text import counted, normalise_space
from evaluation.baseline._copies import KnownPeople
from evaluation.baseline.models import Baseline, Participant, Response
from evaluation.baseline.results import BaselineSummary, baseline_to_report, reported_baseline
from evaluation.scoring import is_correct
from evaluation.subsets import subset_of
from validation.files.finding import ID_HEADERS, QUESTION_COLUMNS, QuestionColumns
from validation.files.releases import ReleasedFinder, release_for_answers
from validation.letters import parse_letters
from validation.models import Release

COLUMNS = ("participant", *QUESTION_COLUMNS, "answer", "correct", "seconds", "participant_status", "baseline")
PARTICIPANT_HEADERS = ("participant", "participant_id", "pseudonym")
DEFAULT_BASELINE = "Imported answers"
STATUSES = ("finished", "unfinished", "excluded")
THINGS = "human answers"


@dataclass
class HumanRecord:
    row: Row
    baseline: str
    participant: str
    letters: str
    seconds: float | None
    status: str
    question_id: int = 0


def holds_human_answers(sheet: Sheet) -> bool:
    return any(header in sheet.columns for header in PARTICIPANT_HEADERS)


def read_answers(sheet: Sheet, source: Source) -> list[HumanRecord]:
    for aliases in (ID_HEADERS, ["answer"]):
        sheet.require(*aliases)
    return each(sheet.rows, _read_answer)


def _read_answer(row: Row) -> HumanRecord:
    with reading(row, *PARTICIPANT_HEADERS):
        participant = _name(required(row, *PARTICIPANT_HEADERS))
    with reading(row, "baseline"):
        baseline = _name(row.get("baseline") or DEFAULT_BASELINE)
    with reading(row, "answer"):
        letters = parse_letters(row.get("answer"))
    status = row.get("participant_status").lower()
    if status and status not in STATUSES:
        raise row.problem("participant_status", f"“{status[:60]}” is not one of: {', '.join(STATUSES)}.")
    return HumanRecord(row, baseline, participant, letters, read_amount(row, "seconds"), status)


def _name(text: str) -> str:
    if len(text) > MAX_NAME:
        raise Refused(f"This can have at most {MAX_NAME} characters.")
    return normalise_space(text)


def store_answers(batch: Batch, records: list[HumanRecord]) -> None:
    if not (release := release_for_answers(batch, THINGS, [record.row for record in records])):
        return
    known_people, reported, now = KnownPeople(batch.study), reported_baseline(release), timezone.now()
    records = _with_their_questions(batch, release, _without_the_withdrawn(batch, known_people, records))
    people = Participant.objects.filter(baseline__release=release).select_related("baseline")
    by_code = {person.code: person for person in people}
    taken_here: dict[Participant, list[HumanRecord]] = defaultdict(list)
    by_baseline: dict[str, list[HumanRecord]] = defaultdict(list)
    for record in records:
        known = by_code.get(record.participant)
        if known and not known.baseline.imported:
            taken_here[known].append(record)
        else:
            by_baseline[known.baseline.name if known else record.baseline].append(record)
    for person, own in taken_here.items():
        _add_responses(batch, person, own)
    for name, own in by_baseline.items():
        imported = release.baselines.filter(imported=True)
        baseline = imported.filter(name=name).first() or imported.filter(first_name=name).first()
        new = Baseline(release=release, name=name, imported=True, created_by=batch.by, created_at=now)
        _store_baseline(batch, baseline or new, own, known_people)
    if note := _change_in_report(release, reported, stored=bool(by_baseline)):
        batch.notes.append(note)


def _without_the_withdrawn(batch: Batch, known: KnownPeople, records: list[HumanRecord]) -> list[HumanRecord]:
    people = dict.fromkeys((record.baseline, record.participant) for record in records)
    withdrawn = {person: person[1] for person in people if known.has_withdrawn(*person)}
    kept = [record for record in records if (record.baseline, record.participant) not in withdrawn]
    if withdrawn:
        batch.count(THINGS, "skipped", len(records) - len(kept))
        batch.notes.append(
            f"{listed(list(withdrawn.values()))} {'has' if len(withdrawn) == 1 else 'have'} withdrawn, so their "
            "answers were left out. If the file means other people, give its rows another name in a baseline column."
        )
    return kept


def _change_in_report(release: Release, before: BaselineSummary | None, *, stored: bool) -> str:
    def described(summary: BaselineSummary | None) -> str:
        if summary is None:
            return "none"
        people = counted(summary.participants, "person", "people")
        return f"“{summary.baseline.name}” ({people}, {counted(summary.questions, 'question')}, {summary.mean:.1%})"

    old, new = described(before), described(reported_baseline(release))
    if old != new:
        return f"The baseline that release {release.name} reports changes from {old} to {new}."
    if before and stored and release.baselines.count() > 1:
        return f"Release {release.name} still reports {old}. To report another baseline, choose it in its Settings."
    return ""


def _with_their_questions(batch: Batch, release: Release, records: list[HumanRecord]) -> list[HumanRecord]:
    finder = ReleasedFinder(batch, release.questions.only("code", "jurisdiction", "form"))
    for record, question in zip(records, each((record.row for record in records), finder.find), strict=True):
        if question and question.is_open:
            raise record.row.problem(
                "", f"{question.code} is an open question. A human baseline has only multiple choice."
            )
        record.question_id = question.pk if question else 0
    if unreleased := [record.row.get(*ID_HEADERS) for record in records if not record.question_id]:
        batch.count(THINGS, "skipped", len(unreleased))
        batch.notes.append(
            f"Skipped {counted(len(unreleased), 'human answer')} to questions that are not in release {release.name}: "
            f"{listed(list(dict.fromkeys(unreleased)))}."
        )
    return [record for record in records if record.question_id]


def _store_baseline(batch: Batch, baseline: Baseline, records: list[HumanRecord], known: KnownPeople) -> None:
    """Add rows to an imported baseline, whose questions are all those that its files have named so far."""
    question_ids = {record.question_id for record in records}
    if baseline.pk:
        question_ids.update(baseline.subset.questions.values_list("pk", flat=True))
    baseline.subset = subset_of(
        baseline.release, question_ids, name=f"Human answers, {counted(len(question_ids), 'question')}"
    )
    baseline.save()

    people = {pseudonym_key(person.pseudonym): person for person in baseline.participants.all()}
    people |= {person.code: person for person in people.values()}
    by_person: dict[str, list[HumanRecord]] = defaultdict(list)
    for record in records:
        key = pseudonym_key(record.participant)
        by_person[people[key].code if key in people else key].append(record)
    for key, own in by_person.items():
        if (person := people.get(key)) is None:
            # A copy keeps its code, so that a withdrawal finds it and the next export is the same file.
            answers = {record.question_id: record.letters for record in own}
            exported = key if re.fullmatch(CODE_PATTERN, key) else ""
            code = exported or known.earlier_code(own[0].baseline, key, answers, taken=people) or new_code()
            person = people[code] = baseline.participants.create(pseudonym=own[0].participant, code=code)
        _take_status(batch, person, own, added=_add_responses(batch, person, own))
    _settle_who_finished(batch, baseline)


def _add_responses(batch: Batch, person: Participant, records: list[HumanRecord]) -> int:
    given = dict(person.responses.exclude(letters="").values_list("question", "letters"))
    new = []
    for record in records:
        if not record.letters:
            continue
        if given.get(record.question_id) == record.letters:
            batch.count(THINGS, "unchanged")
        elif record.question_id in given:
            earlier = ", ".join(given[record.question_id])
            raise record.row.problem("answer", f"{record.participant} has already answered this with {earlier}.")
        elif not person.baseline.imported:
            raise record.row.problem(
                "answer", f"{record.participant} answers here by link, so no file can add to that."
            )
        else:
            given[record.question_id] = record.letters
            fields = {"question_id": record.question_id, "letters": record.letters, "seconds": record.seconds}
            new.append(Response(participant=person, handed_in=True, **fields))
    Response.objects.bulk_create(new)
    batch.count(THINGS, "added", len(new))
    return len(new)


def _take_status(batch: Batch, person: Participant, records: list[HumanRecord], *, added: int) -> None:
    """A file can exclude someone, but only a researcher lifts an exclusion."""
    stated = [record for record in records if record.status]
    status = stated[0].status if stated else ""
    if other := next((record for record in stated if record.status != status), None):
        raise other.row.problem("participant_status", f"An earlier row says that {other.participant} is {status}.")
    if not added and status in ("", person.status):
        return
    if status == "excluded":
        if not person.excluded_because:
            exclude_participant(participant=person, reason="The imported file marks them as excluded.", by=batch.by)
    elif status or person.stated_finished is False:
        person.stated_finished = status == "finished" if status else None
        person.save(update_fields=["stated_finished"])
    if not added:
        batch.count("participants", f"marked {status}")


def _settle_who_finished(batch: Batch, baseline: Baseline) -> None:
    """Mark as finished whoever answered every question, unless a file says otherwise."""
    short = []
    for person in baseline.participants.filter(withdrawn_at=None).annotate(answered=Count("responses")).order_by("pk"):
        complete = person.answered == baseline.subset.size
        finished = person.answered and (complete if person.stated_finished is None else person.stated_finished)
        if bool(finished) != bool(person.finished_at):
            person.finished_at = timezone.now() if finished else None
            person.save(update_fields=["finished_at"])
        if not finished and person.stated_finished is None and not person.excluded_because:
            short.append(f"{person.pseudonym} ({person.answered:,})")
    if short:
        batch.notes.append(
            f"“{baseline.name}” has {counted(baseline.subset.size, 'question')}. These people answered fewer, so they "
            f"are unfinished and not counted: {listed(short)}. To count someone "
            "on what they did answer, give them “finished” in a participant_status column."
        )


def export_rows(study: Study, release: Release, by: Member | None) -> Iterator[dict[str, Any]]:
    reported = baseline_to_report(release)  # It goes last, which makes it the reported one where the file is imported.
    for baseline in sorted(release.baselines.order_by("pk"), key=lambda baseline: baseline == reported):
        yield from rows_of(study, baseline, baseline.participants.all())


def rows_of(study: Study, baseline: Baseline, people: QuerySet[Participant]) -> Iterator[dict[str, Any]]:
    """Export rows, without the pseudonym, noted page, reason or date, which could say who somebody is."""
    columns = QuestionColumns(study, baseline.release)
    questions = baseline.subset.questions.only("code", "jurisdiction", "answer")
    places = {question: columns(question.code, question.jurisdiction_id) for question in questions}
    in_order = sorted(places, key=lambda question: [value or "" for value in places[question].values()])
    for person in people.order_by("code"):
        given = {response.question_id: response for response in person.responses.exclude(letters="")}
        for question in in_order if given else ():
            response = given.get(question.pk)
            yield {
                "pk": question.pk,
                "participant": person.code,
                **places[question],
                "answer": ", ".join(response.letters) if response else None,
                "correct": is_correct(response.letters, question.answer) if response else None,
                "seconds": round(response.seconds, 1) if response and response.seconds is not None else None,
                "participant_status": person.status,
                "baseline": baseline.name,
            }
