"""The figures that tables and the JSON report share. Each interval is a seeded bootstrap by contract."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from casework.analysis.results.findings import facts_of, findings_of, marked
from casework.analysis.tasks.contracts import CAPABILITIES, DIFFICULTIES, FRAMINGS, OUTCOMES
from casework.receipts import digest_of
from casework.results import figures
from casework.results.figures import Outcome
from casework.results.selection import Selection, Setup
from civi.exhibits.entries import Entry
from civi.grouping import grouped
from civi.statistics.bootstrap import BootstrapEstimate

Estimate = BootstrapEstimate | None
_IN_ORDER = [*CAPABILITIES, *FRAMINGS, *OUTCOMES, *DIFFICULTIES]


def tasks_by(selection: Selection, fact: str) -> dict[str, set[str]]:
    """The codes of the tasks that have each value of a fact."""
    facts = selection.loaded(facts_of)
    groups = grouped(selection.cases, lambda code: str(facts[code].get(fact, "")))
    order = sorted(groups, key=lambda value: (_IN_ORDER.index(value) if value in _IN_ORDER else len(_IN_ORDER), value))
    return {value: set(groups[value]) for value in order}


def share_marked(selection: Selection, outcomes: list[Outcome], mark: str, among: str) -> Estimate:
    findings = selection.loaded(findings_of)
    return figures.resampled(
        (one.family, mark in findings[one.attempt].marks) for one in marked(selection, outcomes, among)
    )


def one_per_contract(selection: Selection, setup: Setup) -> list[Outcome]:
    """Of each repeat, an attempt at each contract that it decided in several framings."""
    framed = (marked(selection, selection.outcomes(run), "framed") for run in setup.runs)
    return [one for own in framed for one in {outcome.family: outcome for outcome in own}.values()]


def share_supported(selection: Selection, setup: Setup, part: str) -> Estimate:
    """The supported share of the figures in the `result` or in the `brief`."""
    findings = selection.loaded(findings_of)
    traced = marked(selection, setup.outcomes, "traced")
    return figures.resampled(
        (one.family, did) for one in traced for did in findings[one.attempt].supported.get(part, ())
    )


@dataclass(frozen=True)
class Paired:
    """One measure of a model without and with a memory, on the tasks for which both have it."""

    without: Estimate
    with_memory: Estimate
    gain: Estimate


@dataclass(frozen=True)
class MemoryPair:
    """Two setups that differ in their memory, and in nothing else."""

    without: Setup
    with_memory: Setup

    @property
    def memory(self) -> str:
        return self.with_memory.runs[0].memory

    def paired(self, measure: str) -> Paired:
        """The paired difference of an attribute of `Outcome`. A repeated task counts once, at its mean."""
        before, after = (_by_task(setup, attrgetter(measure)) for setup in (self.without, self.with_memory))
        common = [(task[1], before[task], after[task]) for task in before if task in after]
        of_a_side, of_the_gain = ((0, 1), (-1, 1)) if measure in ("score", "passed") else (None, None)
        return Paired(
            figures.resampled(((contract, first) for contract, first, _ in common), of_a_side),
            figures.resampled(((contract, second) for contract, _, second in common), of_a_side),
            figures.resampled(((contract, second - first) for contract, first, second in common), of_the_gain),
        )


def _by_task(setup: Setup, measure: Callable[[Outcome], float | None]) -> dict[tuple[str, str], float]:
    tasks = grouped(figures.decided(setup.outcomes), attrgetter("code", "family"))
    return {task: mean for task, own in tasks.items() if (mean := figures.mean(map(measure, own))) is not None}


def memory_pairs(selection: Selection) -> Iterator[MemoryPair]:
    """Those with a decided task in common."""

    def all_but_memory(setup: Setup) -> tuple[str, str, str]:
        run = setup.runs[0]
        return run.model, digest_of(run.settings), setup.name.partition("harness ")[2]

    worked = (setup for setup in selection.setups if not setup.runs[0].imported)
    for alike in grouped(worked, all_but_memory).values():
        by_memory = {setup.runs[0].memory: setup for setup in alike}
        if without := by_memory.pop("none", None):
            others = (by_memory[memory] for memory in sorted(by_memory))
            yield from (MemoryPair(without, one) for one in others if one.decided_cases & without.decided_cases)


def of_estimate(estimate: Estimate, show: Callable[[Any], str], url: str, *, with_n: bool = False) -> Entry:
    if not estimate:
        return Entry(None, show)
    return Entry(estimate.value, show, estimate.interval, estimate.n if with_n else None, url)
