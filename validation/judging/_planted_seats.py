"""The part of assigning that concerns planted faults: which questions get one, and who is shown the copy.

While a fault is queued, its question has two holders like any other, and one or both of them see the copy. Once they
have handed it in it is closed, and the original goes to validators who have not met it.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from random import SystemRandom

from django.db.models import Max, Q, QuerySet

from civi.reviewing import SEATS
from validation.judging._faults import Material, make_fault
from validation.models import Assignment, Form, PlantedFault, PlantedVerdict, Question, Roster, Share

Seat = tuple[int, int]
"""A question and a validator."""

_State = PlantedFault.State
_BATCH = 500


def viewers_of_a_copy(validators: Collection[int]) -> int:
    """How many validators are shown a copy. In a team of three it is one, which leaves two for the original."""
    return 1 if len(validators) == SEATS + 1 else SEATS


def unbegun_faults(study_id: int) -> QuerySet[PlantedFault]:
    return PlantedFault.objects.filter(question__study=study_id, question__planted_verdicts=None)


class PlantedSeats:
    def __init__(self, roster: Roster, validators: list[int], questions: Collection[int], real: Collection[Seat]):
        """`questions` are those that need verdicts, and `real` the seats with a verdict on the original."""
        self._roster, self._validators, self._real, self._random = roster, validators, real, SystemRandom()
        study = self._study = roster.study_id
        faults = PlantedFault.objects.filter(question__study=study).values_list("question", "state")
        self._states = {question: state for question, state in faults if question in questions}
        planted = Assignment.objects.filter(share__validator__study=study, planted=True)
        self._before = set(planted.values_list("question", "share__validator"))
        self._new: set[int] = set()
        self._viewers: set[Seat] = set()
        self.given: dict[Seat, bool] = {}
        """The verdicts on queued copies, and whether each is handed in."""
        self.met: dict[int, set[int]] = defaultdict(set)
        """Those who judged a closed copy, and so are not given its original."""
        counted = Q(handed_in_at__isnull=False) | Q(validator__in=validators)
        verdicts = PlantedVerdict.objects.filter(counted, validator__study=study)
        for question, validator, final in verdicts.values_list("question", "validator", "handed_in_at"):
            if (question, validator) in real:
                continue
            if self._states.get(question) == _State.QUEUED:
                self.given[question, validator] = bool(final)
            elif self._states.get(question) == _State.CLOSED and final:
                self.met[question].add(validator)

    def is_over(self, seat: Seat) -> bool:
        """Whether this was a seat at a copy that is no longer queued."""
        return seat in self._before and self._states.get(seat[0], _State.QUEUED) != _State.QUEUED

    def plant(self, questions: QuerySet[Question], *, spared: Collection[int]) -> None:
        """Draws the study's share from the questions that have not been in a draw, and makes a fault for each."""
        roster = self._roster
        if not roster.planted_percent or not self._validators:
            return
        fresh = questions.filter(pk__gt=roster.planted_up_to, revision=1, calibration=None).exclude(quotes_found=False)
        begun = {question for question, _ in self._real} | self._states.keys() | set(spared)
        pool = [pk for pk in fresh.values_list("pk", flat=True) if pk not in begun]
        roster.planted_up_to = max([roster.planted_up_to, *pool])
        # Rounded at random, so that questions which arrive a few at a time get their share too.
        hundredths = roster.planted_percent * len(pool) * SEATS // viewers_of_a_copy(self._validators)
        if not (number := min((hundredths + self._random.randrange(100)) // 100, len(pool))):
            return
        places = roster.study.jurisdictions.select_related("parent__parent")
        references = questions.filter(form=Form.OPEN).values_list("page", "language", "reference")[:_BATCH]
        material = Material(list(places), list(references), self._random)
        used = Counter(PlantedFault.objects.filter(question__study=self._study).values_list("kind", flat=True))
        for drawn in _batches(self._random.sample(pool, number)):
            faults = []
            for question in Question.objects.filter(pk__in=drawn).select_related(
                "snapshot", "jurisdiction__parent__parent"
            ):
                kinds = self._random.sample(PlantedFault.Kind.values, len(PlantedFault.Kind))
                if fault := make_fault(question, sorted(kinds, key=used.__getitem__), material):
                    used[fault.kind] += 1
                    faults.append(fault)
            self._new |= {fault.pk for fault in PlantedFault.objects.bulk_create(faults)}
        self._states |= dict.fromkeys(self._new, _State.QUEUED)

    def choose_viewers(self, holders: Mapping[int, Sequence[int]], stored: Collection[Seat]) -> bool:
        """Settles which holders see each queued copy, and closes those handed in. Returns whether it closed any."""
        load, closing = Counter(validator for _, validator in self._before), []
        for question in (question for question, state in self._states.items() if state == _State.QUEUED):
            seats = [(question, validator) for validator in holders[question]]
            viewers = [seat for seat in seats if seat in self.given]
            free = [seat for seat in seats if seat not in self.given and seat not in self._real]
            if len(free) < len(seats):  # Once one has judged it, the other keeps what they have.
                viewers += [seat for seat in free if seat in self._before]
                free = [seat for seat in free if seat not in stored]
            free.sort(key=lambda seat: (seat not in self._before, load[seat[1]], self._random.random()))
            viewers += free[: max(viewers_of_a_copy(self._validators) - len(viewers), 0)]
            load.update(seat[1] for seat in viewers if seat not in self._before)
            self._viewers.update(viewers)
            if len(seats) == SEATS and viewers and all(self.given.get(seat) for seat in viewers):
                closing.append(question)
        for some in _batches(closing):
            PlantedFault.objects.filter(pk__in=some).update(state=_State.CLOSED)
        return bool(closing)

    @property
    def past(self) -> list[Seat]:
        """Closed copies stay in their validators' queues, like anything else that they handed in."""
        return [(question, validator) for question, validators in self.met.items() for validator in validators]

    def store(self) -> None:
        """Marks the assignments, once they are stored. Every share gets a new edition, so that it singles out none."""
        if not (self._roster.planted_percent or self._states or self._before):
            return
        shares = Share.objects.filter(validator__study=self._study)
        edition = (shares.aggregate(last=Max("edition"))["last"] or 0) + 1
        shares.update(edition=edition)
        now = self._viewers.union(self.past)
        changed = (now ^ self._before) | {seat for seat in now if seat[0] in self._new}
        groups = defaultdict(list)
        for seat in changed:
            groups[seat[1], seat in now].append(seat[0])
        for (validator, planted), questions in groups.items():
            for some in _batches(questions):
                assignments = Assignment.objects.filter(share__validator=validator, question__in=some)
                assignments.update(planted=planted, reworded_in=edition)
                assignments.filter(first_planted_in=0).update(first_planted_in=edition)


def _batches(ids: list[int]) -> list[list[int]]:
    return [ids[start : start + _BATCH] for start in range(0, len(ids), _BATCH)]
