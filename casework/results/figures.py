"""The figures of a set of outcomes. Nothing here uses Django, so `civi verify` works them out in the same way."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

from civi.grouping import grouped
from civi.statistics import proportions
from civi.statistics.bootstrap import BootstrapEstimate, cluster_bootstrap_mean
from civi.statistics.comparisons import PairedDifference, paired_difference_of_pages
from civi.statistics.proportions import Z_95, Interval, Rate, clustered_interval, share

STATUSES = ("passed", "failed", "incomplete", "awaiting_review", "unscored")
DECIDED = STATUSES[:3]
"""The statuses in a pass rate's denominator."""
BOOTSTRAPPED = "analysis"
"""The kind of case whose intervals are a seeded bootstrap. Its families are contracts."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """How one model or person did on one case. A case that has no grade yet is unscored."""

    code: str
    family: str
    status: str = "unscored"
    score: float | None = None
    checks: Sequence[Sequence[Any]] = ()
    """[id, required, passed] for each check."""
    cost: float | None = None
    seconds: float | None = None
    tool_calls: int | None = None
    attempt: int | None = None
    finished: bool = False
    checks_hash: str = ""
    kind: str = "office"
    tokens: int | None = None

    @property
    def decided(self) -> bool:
        return self.status in DECIDED

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def status_in_words(self) -> str:
        return in_words(self.status)

    @property
    def failed_checks(self) -> list[str]:
        return [name for name, _, passed in self.checks if passed is False]

    @property
    def required_checks(self) -> list[bool]:
        """Whether each passed, without those that are still open."""
        return [passed for _, required, passed in self.checks if required and passed is not None]


def total_tokens(prompt: int | None, completion: int | None) -> int | None:
    return None if prompt is None or completion is None else prompt + completion


def in_words(status: str) -> str:
    return status.replace("_", " ").capitalize()


def decided(outcomes: Iterable[Outcome]) -> list[Outcome]:
    return [outcome for outcome in outcomes if outcome.decided]


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of those that are known."""
    known = [value for value in values if value is not None]
    return share(math.fsum(known), len(known))


def pass_rate(outcomes: Iterable[Outcome]) -> Rate:
    counted = decided(outcomes)
    return Rate(sum(outcome.passed for outcome in counted), len(counted))


def resampled(
    values: Iterable[tuple[str, float | None]], within: tuple[float, float] | None = (0, 1)
) -> BootstrapEstimate | None:
    """The mean of the known values, each given with its family, and its seeded bootstrap by family.

    Where every family has the same mean, a bootstrap has no width and would claim certainty. Wilson's formula then
    bounds the share of families that could differ, and those may lie anywhere `within` the values' range. At 0% or
    100% that is Wilson's interval for the number of families. Values without a range get no interval.
    """
    known = [(family, value) for family, value in values if value is not None]
    families = {at: family for at, (family, _) in enumerate(known)}
    estimate = cluster_bootstrap_mean({at: value for at, (_, value) in enumerate(known)}, families)
    if not (estimate and estimate.interval and math.isclose(*estimate.interval, abs_tol=1e-12)):
        return estimate
    unseen, value = proportions.score_interval(0, estimate.clusters, Z_95).high, estimate.value
    return estimate._replace(interval=within and Interval(*(value + unseen * (end - value) for end in within)))


def interval_of(estimate: BootstrapEstimate | None) -> Interval | None:
    return estimate.interval if estimate else None


def score_interval(outcomes: Iterable[Outcome]) -> Interval | None:
    """The interval of the mean score. Only analysis has one."""
    return interval_of(resampled((one.family, one.score) for one in decided(outcomes) if one.kind == BOOTSTRAPPED))


def pass_interval(outcomes: Iterable[Outcome]) -> Interval | None:
    """Clustered by family. Repeats of a case count as one case, so they cannot narrow it past Wilson's for one run."""
    counted = decided(outcomes)
    if counted and counted[0].kind == BOOTSTRAPPED:
        return interval_of(resampled((outcome.family, outcome.passed) for outcome in counted))
    weight = share(len({outcome.code for outcome in counted}), len(counted)) or 0
    rates = sorted(map(pass_rate, grouped(counted, attrgetter("family")).values()))
    return clustered_interval([(rate.k * weight, rate.n * weight) for rate in rates])


def possible_range(outcomes: Sequence[Outcome]) -> Interval | None:
    """The pass rate if every open review fails, and if every one passes. None if no review is open."""
    passed, n = pass_rate(outcomes)
    still_open = sum(outcome.status == "awaiting_review" for outcome in outcomes)
    return Interval(passed / (n + still_open), (passed + still_open) / (n + still_open)) if still_open else None


def check_rate(outcomes: Iterable[Outcome]) -> Rate:
    """The required checks that passed, in the attempts that are in the pass rate."""
    checks = [passed for outcome in decided(outcomes) for passed in outcome.required_checks]
    return Rate(sum(checks), len(checks))


def case_rates(outcomes: Iterable[Outcome]) -> dict[str, float]:
    """By case, the share of its decided attempts that passed."""
    rates = {code: pass_rate(own) for code, own in grouped(decided(outcomes), attrgetter("code")).items()}
    return {code: rate.k / rate.n for code, rate in rates.items()}


def paired_difference(
    first: dict[str, float], second: dict[str, float], families: dict[str, str], kind: str
) -> PairedDifference | None:
    """The paired difference from two sets of `case_rates`, on the cases in both."""
    clusters = grouped((code for code in first if code in second), families.__getitem__).values()
    leads = [[first[code] - second[code] for code in codes] for codes in clusters]
    found = paired_difference_of_pages(
        [(sum(max(lead, 0) for lead in own), sum(max(-lead, 0) for lead in own), len(own)) for own in leads]
    )
    if not found or kind != BOOTSTRAPPED:
        return found
    differences = ((families[code], rate - second[code]) for code, rate in first.items() if code in second)
    return found._replace(interval=interval_of(resampled(differences, within=(-1, 1))))


def decided_every_time(outcomes: Iterable[Outcome]) -> dict[str, list[Outcome]]:
    """The repeats of each case that has no open or unscored one."""
    by_case = grouped(outcomes, attrgetter("code"))
    return {code: own for code, own in by_case.items() if all(outcome.decided for outcome in own)}


def passing_cases(outcomes: Iterable[Outcome]) -> dict[str, list[Outcome]]:
    """One outcome for each case that every repeat decided: whether `all` repeats passed, and whether `any` did."""
    every_time = decided_every_time(outcomes).values()
    return {
        rule.__name__: [
            replace(own[0], status="passed" if rule(one.passed for one in own) else "failed") for own in every_time
        ]
        for rule in (all, any)
    }


def repeats_summary(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    cases = passing_cases(outcomes)
    return {"cases": len(cases["all"]), **{f"passed_in_{rule}": pass_rate(own).value for rule, own in cases.items()}}


def summary(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """The outcomes' summary as JSON. Totals are of finished attempts, and None if any part is unknown."""
    counts = Counter(outcome.status for outcome in outcomes)
    interval, possible, of_score = pass_interval(outcomes), possible_range(outcomes), score_interval(outcomes)
    finished = [outcome for outcome in outcomes if outcome.finished]
    spent = {name: [getattr(one, name) for one in finished] for name in ("cost", "seconds", "tool_calls", "tokens")}
    return {
        **{status: counts[status] for status in STATUSES},
        "pass_rate": pass_rate(outcomes).value,
        "pass_rate_ci": interval and list(interval),
        "pass_rate_range": possible and list(possible),
        "families": len({outcome.family for outcome in decided(outcomes)}),
        "mean_score": mean(outcome.score for outcome in decided(outcomes)),
        "mean_score_ci": of_score and list(of_score),
        "checks_passed": check_rate(outcomes).value,
        **{name: sum(parts) if parts and None not in parts else None for name, parts in spent.items()},
    }


def run_summary(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """The summary of one run, with each case's result."""
    results = {
        one.code: {"status": one.status, "score": one.score, "checks": {name: passed for name, _, passed in one.checks}}
        for one in outcomes
    }
    return summary(outcomes) | {"results": results}
