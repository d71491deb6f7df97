"""The paper's four metrics and the ARISE split, from plain facts about answers."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from civi.statistics.proportions import share
from evaluation.arise import Mode

ALWAYS_SEARCHES = 0.99


class Fact(NamedTuple):
    question: int
    page: int
    level: str
    correct: bool
    searched: bool
    hit_rate: float | None
    """The authoritative share of its cited URLs; None if it cites none."""
    mode: Mode | None
    """Of a wrong agentic answer."""


def accuracy(facts: Sequence[Fact]) -> float | None:
    return share(sum(fact.correct for fact in facts), len(facts))


def search_rate(facts: Sequence[Fact]) -> float | None:
    return share(sum(fact.searched for fact in facts), len(facts))


def no_search_accuracy(facts: Sequence[Fact]) -> float | None:
    if (search_rate(facts) or 0) >= ALWAYS_SEARCHES:
        return None
    return accuracy([fact for fact in facts if not fact.searched])


def delta_skip(no_search: float | None, closed_book: float | None) -> float | None:
    return None if no_search is None or closed_book is None else no_search - closed_book


def mean_ahr(facts: Sequence[Fact]) -> float | None:
    rates = [fact.hit_rate for fact in facts if fact.hit_rate is not None]
    return sum(rates) / len(rates) if rates else None


def failure_split(facts: Sequence[Fact]) -> dict[str, int]:
    counts = Counter(fact.mode for fact in facts)
    return {mode.value: counts[mode] for mode in Mode}
