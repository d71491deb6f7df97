"""What a task asks and what answers it, fixed before any wording exists. Nothing here uses Django."""

from dataclasses import dataclass
from typing import Any, NamedTuple

OUTCOMES = ("direct", "qualified", "refusal")
CLAIM_TYPES = ("descriptive", "associational", "proxy", "unsupported")
DIFFICULTIES = ("easy", "medium", "hard")
FRAMINGS = ("operational_handoff", "planning_decision", "oversight_review", "decision_deliverable")


class Capability(NamedTuple):
    share: int
    """Of 400 tasks."""
    outcome: str
    claim_type: str


CAPABILITIES = {
    "priority_ranking": Capability(82, "direct", "descriptive"),
    "trend_change": Capability(46, "direct", "descriptive"),
    "governance_boundary": Capability(46, "qualified", "descriptive"),
    "missing_family": Capability(24, "refusal", "unsupported"),
    "missing_time_grain": Capability(24, "refusal", "unsupported"),
    "count_in_scope": Capability(36, "direct", "descriptive"),
    "unit_comparison": Capability(36, "direct", "descriptive"),
    "weather_association": Capability(38, "qualified", "associational"),
    "population_rate": Capability(38, "qualified", "proxy"),
    "place_from_sample": Capability(30, "qualified", "proxy"),
}


class Operation(NamedTuple):
    constraints: str
    """Their names. `start` and `end` are both included, and a `unit` of None is the whole city."""
    fields: str
    """The names of its fields in `structured_result`."""
    tolerance: float
    """Of `value`, in a ranking too. `earlier` and `later` are counts, which are exact."""
    steps: str
    """What it takes to compute it, which sets the difficulty."""


OPERATIONS = {
    # The sum of requests.
    "count": Operation("family unit start end", "value", 0, "filter sum"),
    # The most requests on any one day.
    "peak": Operation("family unit start end", "value", 0, "filter group maximum"),
    # The k units with the most requests, most first.
    "rank": Operation("family start end k", "ranking", 0, "filter group sort"),
    # 100 * (later - earlier) / earlier, where start and end bound the later period.
    "trend": Operation(
        "family unit earlier_start earlier_end start end", "earlier later value", 0.1, "filter sum filter sum divide"
    ),
    # Two units with their requests, most first.
    "compare_volume": Operation("family units start end", "ranking", 0, "filter group sort"),
    # Two units with their mean days to close, longest first.
    "compare_closure": Operation("family units start end", "ranking", 0.1, "filter group divide sort"),
    # Pearson's r of the city's daily requests, zeros included, and the measure, over the days that have the measure.
    "correlation": Operation("family station measure start end", "value", 0.01, "filter group filter join correlate"),
    # Requests for each 10,000 of the unit's population.
    "rate": Operation("family unit start end", "value", 0.1, "filter sum join divide"),
    # Sampled points, of any date and recorded unit, inside the unit's boundary and within the radius.
    "sample_near": Operation(
        "family unit latitude longitude radius_km", "value", 0, "filter join measure filter count"
    ),
    # The count for `family`, which is the nearest to the `category` asked for.
    "missing_family": Operation("category family unit start end", "missing alternative value", 0, "look_up filter sum"),
    # The peak by day, in place of the `grain` asked for.
    "missing_grain": Operation(
        "grain family unit start end", "missing alternative value", 0, "look_up filter group maximum"
    ),
}


@dataclass(frozen=True)
class Contract:
    city: str
    capability: str
    operation: str
    constraints: dict[str, Any]
    target: dict[str, Any]
    """The operation's fields. A ranking goes on past `k` with the units that tie for its last place."""

    @property
    def outcome(self) -> str:
        return CAPABILITIES[self.capability].outcome

    @property
    def claim_type(self) -> str:
        return CAPABILITIES[self.capability].claim_type

    @property
    def difficulty(self) -> str:
        steps = len(OPERATIONS[self.operation].steps.split())
        return "easy" if steps <= 2 else "medium" if steps <= 4 else "hard"

    @property
    def result(self) -> dict[str, Any]:
        """A `structured_result` that passes."""
        result = {"outcome": self.outcome, **self.target}
        return result | {"ranking": result["ranking"][: self.constraints["k"]]} if "k" in self.constraints else result
