"""Choosing contracts and their framings. The same bundles, count and seed give the same tasks."""

import json
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from random import Random

from casework.analysis.cities.bundle import Bundle, Part
from casework.analysis.tasks._drawing import Draw
from casework.analysis.tasks._figures import Figures
from casework.analysis.tasks.categories import NEAREST
from casework.analysis.tasks.contracts import CAPABILITIES, FRAMINGS, Contract
from casework.analysis.tasks.records import City, Task
from casework.analysis.tasks.wording import LOOK_ALIKES, QUESTIONS
from civi.errors import Refused

DEFAULT_COUNT, MOST_TASKS, DEFAULT_SEED = 400, 5000, "0"

_OPERATIONS = {
    "priority_ranking": ("rank",),
    "trend_change": ("trend",),
    "governance_boundary": ("count",),
    "missing_family": ("missing_family",),
    "missing_time_grain": ("missing_grain",),
    "count_in_scope": ("peak", "count"),
    "unit_comparison": ("compare_volume", "compare_closure"),
    "weather_association": ("correlation",),
    "population_rate": ("rate",),
    "place_from_sample": ("sample_near",),
}
_NEEDS: dict[str, tuple[Part, ...]] = {
    "compare_closure": ("closures",),
    "correlation": ("weather",),
    "rate": ("census",),
    "sample_near": ("boundaries", "points"),
}
_FRAMINGS_OF_A_CONTRACT = {1: 244, 2: 60, 3: 12}
"""As often as among the source's 316."""
_MOST_MISSES = 500
_VARIANTS = ("k", "radius_km", "category", "grain")
"""Two contracts must differ in more than these."""


def make_tasks(bundles: Sequence[Bundle], *, count: int = DEFAULT_COUNT, seed: str | int = DEFAULT_SEED) -> list[Task]:
    """Tasks drawn from the bundles, in the order of their ids, which tells nothing.

    There are fewer than `count` if the data allows no more.
    """
    if not 1 <= count <= MOST_TASKS:
        raise Refused(f"The number of tasks must be from 1 to {MOST_TASKS:,}.")
    maker = _Maker(bundles, str(seed))
    sources = {capability: maker.tasks(capability) for capability in CAPABILITIES}
    made: Counter[str] = Counter()
    tasks: list[Task] = []
    while sources and len(tasks) < count:
        # Sainte-Laguë's rule: it gives the exact shares at 400, and passes on the share of one that runs out.
        capability = min(sources, key=lambda name: (made[name] + 0.5) / CAPABILITIES[name].share)
        if task := next(sources[capability], None):
            tasks.append(task)
            made[capability] += 1
        else:
            del sources[capability]
    if not tasks:
        raise Refused(
            "No task can be made: one needs two whole weeks without a missing day, and at least five requests "
            "of one family in them. Build a bundle from more records, or give more request types a family."
        )
    return sorted(tasks, key=lambda task: task.id)


def notes_on(bundles: Sequence[Bundle], tasks: Sequence[Task], count: int) -> list[str]:
    """What was left out, and why."""
    notes = [f"The data allows only {len(tasks):,} of the {count:,} tasks asked for."] if len(tasks) < count else []
    made = {(task.contract.city, task.contract.capability) for task in tasks}
    for bundle in bundles:
        city, reasons = bundle.manifest["city"], {}
        for capability, operations in _OPERATIONS.items():
            if absent := [part for part in _NEEDS.get(operations[0], ()) if not bundle.has(part)]:
                reasons[capability] = f"its bundle has no {' or '.join(absent)}"
            elif capability == "missing_family" and not set(NEAREST.values()) & set(bundle.manifest["families"]):
                reasons[capability] = "none of its families has a common name, such as streets"
            elif (city, capability) not in made and count >= DEFAULT_COUNT:
                reasons[capability] = "its data is too short or too sparse for a stable answer"
        for reason in dict.fromkeys(reasons.values()):
            names = [name.replace("_", " ") for name in reasons if reasons[name] == reason]
            what = "every capability" if len(names) == len(CAPABILITIES) else ", ".join(names)
            notes.append(f"Left out for {city}, because {reason}: {what}.")
    return notes


class _Maker:
    def __init__(self, bundles: Sequence[Bundle], seed: str) -> None:
        self._seed = seed
        self._figures = sorted(map(Figures, bundles), key=lambda figures: figures.city)
        self._cities = {figures.city: City(figures.bundle, figures.units) for figures in self._figures}
        self._asked: set[str] = set()

    def tasks(self, capability: str) -> Iterator[Task]:
        """When its contracts run out, those with fewer than three framings get more."""
        random = Random(f"{self._seed}/{capability}")
        turns = {name: list(QUESTIONS).index(LOOK_ALIKES.get(name, name)) for name in _OPERATIONS[capability]}
        spare: list[list[Task]] = [[], [], []]
        for contract in self._contracts(capability, random):
            (wanted,) = random.choices(list(_FRAMINGS_OF_A_CONTRACT), list(_FRAMINGS_OF_A_CONTRACT.values()))
            # Framings go in turn, and a refusal's in step with its look-alike's, so that none marks an outcome.
            first, turns[contract.operation] = turns[contract.operation], turns[contract.operation] + wanted
            for number in range(len(spare)):
                task = Task(self._cities[contract.city], contract, FRAMINGS[(first + number) % len(FRAMINGS)])
                if number < wanted:
                    yield task
                else:
                    spare[number].append(task)
        for tasks in spare:
            yield from tasks

    def _contracts(self, capability: str, random: Random) -> Iterator[Contract]:
        """The capability's operations take turns, and so do the cities within each."""
        cities = random.sample(self._figures, len(self._figures))
        return _in_turn(
            [_in_turn([self._draws(city, capability, name) for city in cities]) for name in _OPERATIONS[capability]]
        )

    def _draws(self, figures: Figures, capability: str, operation: str) -> Iterator[Contract]:
        if not figures.periods or not all(map(figures.bundle.has, _NEEDS.get(operation, ()))):
            return
        random, misses = Random(f"{self._seed}/{figures.city}/{capability}/{operation}"), 0
        while (misses := misses + 1) <= _MOST_MISSES:
            if drawn := getattr(Draw(figures, random), operation)():
                scope = {name: value for name, value in drawn[0].items() if name not in _VARIANTS}
                asked = json.dumps([figures.city, LOOK_ALIKES.get(operation, operation), scope])
                if asked not in self._asked:
                    self._asked.add(asked)
                    misses = 0
                    yield Contract(figures.city, capability, operation, *drawn)


def _in_turn(sources: list[Iterator[Contract]]) -> Iterator[Contract]:
    waiting = deque(sources)
    while waiting:
        if contract := next(source := waiting.popleft(), None):
            waiting.append(source)
            yield contract
