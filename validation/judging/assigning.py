"""Assigning questions to validators. Changes are detected here, so code that adds either need not call it."""

from collections import Counter, defaultdict
from typing import NamedTuple

from django.db import connection, transaction
from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet

from civi.inserting import insert_rows
from civi.models import Study
from civi.reviewing import SEATS, Seats, active_validators, fill_seats
from validation.judging._planted_seats import PlantedSeats, unbegun_faults, viewers_of_a_copy
from validation.models import Assignment, Question, Roster, Share, Verdict
from validation.outcomes import current_questions, written_by

BATCH = 5_000


class _Place(NamedTuple):
    cell: int
    page: int


_Seat = tuple[int, int]
"""A question and a validator."""


def questions_to_judge(study: Study) -> QuerySet[Question]:
    return current_questions(study).filter(validated_elsewhere=False)


def lock_judging(study_id: int) -> None:
    """Locks the study's row, which serialises saving, handing in, assigning and importing."""
    if connection.features.has_select_for_update:  # SQLite's transactions are serial already.
        Study.objects.select_for_update(no_key=True).values_list("pk").get(pk=study_id)


def sync_assignments(study: Study, *, regardless: bool = False) -> Roster:
    """Reassigns questions if they or the validators have changed, or verdicts were imported. Else it only reads."""
    roster = Roster.objects.filter(study=study).first()
    if roster and not regardless and (roster.validators, roster.row_counts) == _current_state(study):
        return roster
    with transaction.atomic():
        lock_judging(study.pk)
        roster, _ = Roster.objects.get_or_create(study=study)
        validators, row_counts = _current_state(study)
        if regardless or (roster.validators, roster.row_counts) != (validators, row_counts):
            someone_joined = len(validators) > SEATS and not set(validators) <= set(roster.validators)
            if viewers_of_a_copy(validators) != viewers_of_a_copy(roster.validators):
                # The same share of a queue now takes another number of copies.
                unbegun_faults(study.pk).delete()
                roster.planted_up_to = 0
            if _assign(roster, study, validators, afresh=someone_joined):
                _assign(roster, study, validators, afresh=False)
            roster.validators, roster.row_counts = validators, row_counts
            roster.save()
    return roster


def sync_all_assignments() -> None:
    for study in Study.objects.all():
        sync_assignments(study)


def _current_state(study: Study) -> tuple[list[int], list[int]]:
    """The validators' ids, and counts of rows that are only ever added, so that equal counts mean no change."""
    questions = [study.questions.count(), study.questions.filter(validated_elsewhere=True).count()]
    untimed = Verdict.objects.filter(validator__study=study, seconds=None).count()
    return sorted(active_validators(study).values_list("pk", flat=True)), [*questions, untimed]


def _assign(roster: Roster, study: Study, validators: list[int], *, afresh: bool) -> bool:
    """Returns whether it closed a planted fault, whose original is then still to be assigned."""
    questions = questions_to_judge(study).order_by("cell", "page", "pk").values_list("pk", "cell", "page")
    places = {question: _Place(cell, page) for question, cell, page in questions}
    # The drafts of someone who left hold no seat. They stay until it is taken, in case that person comes back.
    handed_in = Q(handed_in_at__isnull=False)
    verdicts = Verdict.objects.filter(handed_in | Q(validator__in=validators), validator__study=study)
    real = {
        (question, validator): final
        for question, validator, final in verdicts.values_list(
            "question", "validator", ExpressionWrapper(handed_in, BooleanField())
        )
        if question in places
    }
    planted = PlantedSeats(roster, validators, places, real)
    given = real | planted.given
    assignments = Assignment.objects.filter(share__validator__study=study)
    stored = {
        (question, validator): pk
        for question, validator, pk in assignments.values_list("question", "share__validator", "pk")
    }
    authors = _authors(study, validators)
    waiting = [
        (question, validator)
        for question, validator in sorted(stored.keys() - given.keys())
        if question in places
        and validator in validators
        and validator not in authors[question]
        and not planted.is_over((question, validator))
    ]

    holders: dict[int, list[int]] = {question: [] for question in places}
    for question, validator in [*given, *(_under_way(waiting, given, places) if afresh else waiting)]:
        if len(holders[question]) < SEATS:
            holders[question].append(validator)
    by_barred: dict[frozenset[int], dict[_Place, list[Seats]]] = defaultdict(lambda: defaultdict(list))
    for question, place in places.items():
        by_barred[frozenset(planted.met.get(question, ()))][place].append(Seats(holders[question], authors[question]))
    for barred, pages in by_barred.items():
        fill_seats(pages.values(), [validator for validator in validators if validator not in barred])
    planted.plant(questions_to_judge(study), spared=[question for question, who in authors.items() if who])
    closed_any = planted.choose_viewers(holders, stored)

    seats = [(question, validator) for question in places for validator in holders[question]] + planted.past
    shares = _store_shares(study, seats, given | dict.fromkeys(planted.past, True), places)
    queued = {seat for seat in seats if seat[1] in validators}
    _store_assignments(
        gone=[pk for seat, pk in stored.items() if seat not in queued],
        new=[
            {
                "share_id": shares[validator, places[question].cell],
                "question_id": question,
                "page_id": places[question].page,
            }
            for question, validator in sorted(queued - stored.keys())
        ],
    )
    planted.store()
    finals = Counter(question for (question, _), final in real.items() if final)
    roster.questions = len(places)
    roster.vacancies = sum(SEATS - len(holders[question]) for question in places if question not in planted.met)
    roster.set_aside = sum(len(holders[question]) < SEATS for question in planted.met)
    roster.decided = sum(count == SEATS for count in finals.values())
    return closed_any


def _authors(study: Study, validators: list[int]) -> dict[int, set[int]]:
    """The validators who wrote or repaired each question."""
    authors = defaultdict(set)
    for validator in validators:
        for question in study.questions.filter(written_by(Q(author=validator))).values_list("pk", flat=True):
            authors[question].add(validator)
    return authors


def _under_way(waiting: list[_Seat], given: dict[_Seat, bool], places: dict[int, _Place]) -> list[_Seat]:
    """The seats that a newcomer must not take: on pages that are begun, and the next, which may be on screen."""
    pages = {(validator, places[question]) for question, validator in given}
    cells = {(validator, places[question].cell) for (question, validator), final in given.items() if not final}
    for place, validator in sorted((places[question], validator) for question, validator in waiting):
        if (validator, place.cell) in cells:
            cells.remove((validator, place.cell))
            pages.add((validator, place))
    return [(question, validator) for question, validator in waiting if (validator, places[question]) in pages]


def _store_shares(
    study: Study, seats: list[_Seat], given: dict[_Seat, bool], places: dict[int, _Place]
) -> dict[tuple[int, int], int]:
    """Counts every share afresh. Returns their ids by validator and cell."""
    states = Counter(
        (validator, places[question].cell, given.get((question, validator))) for question, validator in seats
    )
    known = Share.objects.filter(validator__study=study)
    shares = []
    for validator, cell in sorted({state[:2] for state in states}.union(known.values_list("validator", "cell"))):
        waiting, drafts, final = (states[validator, cell, state] for state in (None, False, True))
        shares.append(
            Share(
                validator_id=validator,
                cell_id=cell,
                assigned=waiting + drafts + final,
                judged=drafts + final,
                handed_in=final,
            )
        )
    Share.objects.bulk_create(
        shares,
        update_conflicts=True,
        unique_fields=["validator", "cell"],
        update_fields=["assigned", "judged", "handed_in"],
    )
    return {(share.validator_id, share.cell_id): share.pk for share in shares}


def _store_assignments(*, gone: list[int], new: list[dict[str, int]]) -> None:
    for start in range(0, len(gone), BATCH):
        Assignment.objects.filter(pk__in=gone[start : start + BATCH]).delete()
    insert_rows(Assignment, ["share_id", "question_id", "page_id"], new)
