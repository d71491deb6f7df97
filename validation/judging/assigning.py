"""Keeping validators' queues in step with the study. Whatever adds questions or members need not tell it."""

from collections import Counter, defaultdict
from typing import NamedTuple

from django.db import transaction
from django.db.models import BooleanField, Count, ExpressionWrapper, Q, QuerySet

from civi.models import Member, Study
from validation.judging.dealing import SEATS, fill_seats
from validation.models import Assignment, Question, Roster, Share, Verdict
from validation.outcomes import current_questions

BATCH = 5_000


class _Place(NamedTuple):
    cell: int
    page: int


_Seat = tuple[int, int]
"""A question and a validator."""


def questions_to_judge(study: Study) -> QuerySet[Question]:
    return current_questions(study).filter(validated_elsewhere=False)


def active_validators(study: Study) -> QuerySet[Member]:
    """Nobody can sign in as a member without an account, except in the demo."""
    validators = study.members.filter(is_validator=True)
    return validators if study.is_demo else validators.exclude(person=None)


def lock_judging(study_id: int) -> None:
    """Saving, handing in, dealing and importing take turns within a study."""
    Study.objects.select_for_update(no_key=True).values_list("pk").get(pk=study_id)


def catch_up(study: Study, *, regardless: bool = False) -> Roster:
    """Deal again if questions or validators have changed, or verdicts came from elsewhere. Else this only reads."""
    roster = Roster.objects.filter(study=study).first()
    if roster and not regardless and (roster.validators, roster.census) == _survey(study):
        return roster
    with transaction.atomic():
        lock_judging(study.pk)
        roster, _ = Roster.objects.get_or_create(study=study)
        validators, census = _survey(study)
        if regardless or (roster.validators, roster.census) != (validators, census):
            someone_joined = len(validators) > SEATS and not set(validators) <= set(roster.validators)
            roster.questions, roster.vacancies = _deal(study, validators, afresh=someone_joined)
            roster.validators, roster.census = validators, census
            roster.save()
    return roster


def catch_up_everywhere() -> None:
    for study in Study.objects.all():
        catch_up(study)


def _survey(study: Study) -> tuple[list[int], list[int]]:
    """Questions and untimed verdicts are only ever added, so equal counts mean that nothing has changed."""
    questions = study.questions.aggregate(all=Count("pk"), elsewhere=Count("pk", filter=Q(validated_elsewhere=True)))
    untimed = Verdict.objects.filter(validator__study=study, seconds=None).count()
    return sorted(active_validators(study).values_list("pk", flat=True)), [*questions.values(), untimed]


def _deal(study: Study, validators: list[int], *, afresh: bool) -> tuple[int, int]:
    """Returns how many questions need verdicts, and how many of their seats stay empty."""
    questions = questions_to_judge(study).order_by("cell", "page", "pk").values_list("pk", "cell", "page")
    places = {question: _Place(cell, page) for question, cell, page in questions}
    # The drafts of someone who left hold no seat. They stay until it is taken, in case that person comes back.
    handed_in = Q(handed_in_at__isnull=False)
    verdicts = Verdict.objects.filter(handed_in | Q(validator__in=validators), validator__study=study)
    given = {
        (question, validator): final
        for question, validator, final in verdicts.values_list(
            "question", "validator", ExpressionWrapper(handed_in, BooleanField())
        )
        if question in places
    }
    assignments = Assignment.objects.filter(share__validator__study=study)
    stored = {
        (question, validator): pk
        for question, validator, pk in assignments.values_list("question", "share__validator", "pk")
    }
    waiting = [seat for seat in stored if seat[0] in places and seat[1] in validators and seat not in given]

    holders: dict[int, list[int]] = {question: [] for question in places}
    for question, validator in [*given, *(_under_way(waiting, given, places) if afresh else waiting)]:
        if len(holders[question]) < SEATS:
            holders[question].append(validator)
    pages = defaultdict(list)
    for question, place in places.items():
        pages[place].append(holders[question])
    fill_seats(pages.values(), validators)

    seats = [(question, validator) for question in places for validator in holders[question]]
    shares = _store_shares(study, seats, given, places)
    queued = {seat for seat in seats if seat[1] in validators}
    gone = [pk for seat, pk in stored.items() if seat not in queued]
    for start in range(0, len(gone), BATCH):
        Assignment.objects.filter(pk__in=gone[start : start + BATCH]).delete()
    Assignment.objects.bulk_create(
        (
            Assignment(
                share_id=shares[validator, places[question].cell], question_id=question, page_id=places[question].page
            )
            for question, validator in sorted(queued - stored.keys())
        ),
        batch_size=BATCH,
    )
    return len(places), SEATS * len(places) - len(seats)


def _under_way(waiting: list[_Seat], given: dict[_Seat, bool], places: dict[int, _Place]) -> list[_Seat]:
    """What a newcomer must not be given: pages that are begun, and the next one, which may be on someone's screen."""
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
