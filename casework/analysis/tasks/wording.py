"""A contract in words. A refusal is worded by the template of an answerable operation, with one name changed."""

from typing import Any

from casework.analysis.tasks.contracts import OPERATIONS, Contract
from casework.receipts import digest_of

_OPENINGS = {
    "operational_handoff": (
        "You are taking over 311 reporting for {city}, and your colleague left one item open.",
        "The handoff note",
    ),
    "planning_decision": ("The budget office of {city} is planning next year’s field work.", "The plan"),
    "oversight_review": ("A council committee is reviewing how {city} handles 311 requests.", "The committee’s report"),
    "decision_deliverable": (
        "The head of operations for {city} has a decision to make, and wants one page from you.",
        "That page",
    ),
}

_PERIOD = "from {start} to {end}"
QUESTIONS = {
    "count": f"How many requests about “{{service}}” were opened in {{place}} {_PERIOD}? Give the count as `value`.",
    "peak": (
        f"What is the highest number of requests about “{{service}}” opened in {{place}} in any one {{grain}} "
        f"{_PERIOD}? Give the count as `value`."
    ),
    "rank": (
        f"Which {{k}} {{units}} of {{place}} had the most requests about “{{service}}”, opened {_PERIOD}? "
        "Give them as `ranking`, most first, each with its count."
    ),
    "trend": (
        "How did the number of requests about “{service}” opened in {place} change between the earlier period, "
        f"from {{earlier_start}} to {{earlier_end}}, and the later one, {_PERIOD}? "
        "Give the two counts as `earlier` and `later`, and as `value` the change in percent of the earlier count, "
        "negative for a fall, to within {tolerance}."
    ),
    "compare_volume": (
        f"Of {{place}}, which had more requests about “{{service}}”, opened {_PERIOD}? "
        "Give both as `ranking`, most first, each with its count."
    ),
    "compare_closure": (
        f"Of {{place}}, which took longer to close the requests about “{{service}}”, opened {_PERIOD}? "
        "Give both as `ranking`, longest first, each with its mean days to close, to within {tolerance}. "
        "The mean is over the requests that closed, whenever they did."
    ),
    "correlation": (
        "How closely did the daily number of requests about “{service}” opened in {place} follow that day’s "
        f"{{measure_name}} (`{{measure}}` at station {{station}}) {_PERIOD}? Give Pearson’s correlation as `value`, "
        "to within {tolerance}. Count a day without requests as zero, and leave out a day without a reading."
    ),
    "rate": (
        f"How many requests about “{{service}}” were opened in {{place}} {_PERIOD}, for each "
        "10,000 residents? Give the rate for the whole period as `value`, to within {tolerance}. "
        "Use the census population."
    ),
    "sample_near": (
        "How many requests about “{service}” in the point sample lie inside the boundary of {place} and within "
        "{radius_km} km of latitude {latitude}, longitude {longitude}? Give the count as `value`. "
        "Go by each point’s coordinates, whatever its date or recorded unit, and measure in a straight line."
    ),
}
LOOK_ALIKES = {"missing_family": "count", "missing_grain": "peak"}
_DATES = "A period includes its first and last days."
_MEASURES = {"precipitation_mm": "precipitation", "tmax_c": "highest temperature", "tmin_c": "lowest temperature"}

SUPPORTED_USES = (
    "a record of what was reported to 311 there at the time",
    "evidence of what the city’s 311 log holds for this service",
    "a description of the requests that the city recorded",
    "a measure of this service’s recorded 311 activity",
)
_UNSUPPORTED_USES = {
    "governance_boundary": (
        "a measure of how much residents there really need this service",
        "evidence that the city has neglected this service there",
        "a record of how badly the crews there have done their job",
        "evidence that residents there are to blame for the problem",
    ),
    "weather_association": (
        "evidence that the weather drives these requests",
        "a measure of the effect that the weather has on this service",
    ),
    "population_rate": (
        "a measure of how often the people who live there report this",
        "a description of the typical resident’s use of 311",
    ),
    "place_from_sample": (
        "a measure of all the demand for this service around that site",
        "a record of every such request made near that site",
    ),
}


def scope_of(contract: Contract, names: dict[str, Any]) -> dict[str, str]:
    """The place, period and service as asked. `names` is the content of names.json."""
    given = contract.constraints
    units = [_unit(unit, names) for unit in given.get("units") or [given.get("unit")] if unit is not None]
    periods = [f"{given[start]} to {given[end]}" for start, end in _PERIODS if start in given]
    return {
        "place": f"{' and '.join(units)}, {contract.city}" if units else contract.city,
        "period": " and ".join(periods) or "all dates",
        "service": given.get("category", given["family"]),
    }


_PERIODS = (("earlier_start", "earlier_end"), ("start", "end"))


def _request_of(contract: Contract, names: dict[str, Any]) -> str:
    """What is asked, which every framing of the contract shares."""
    given, kind = contract.constraints, names["unit_kind"]
    scope = scope_of(contract, names)
    slots = {"grain": "day", **given} | {
        "service": scope["service"],
        "place": scope["place"].removesuffix(f", {contract.city}"),
        "units": kind if kind.endswith("s") else f"{kind}s",
        "tolerance": OPERATIONS[contract.operation].tolerance,
        "measure_name": _MEASURES.get(given.get("measure", "")),
    }
    request = QUESTIONS[LOOK_ALIKES.get(contract.operation, contract.operation)].format_map(slots)
    return f"{request} {_DATES}" if "start" in given else request


def question_of(contract: Contract, framing: str, names: dict[str, Any]) -> str:
    (opening, document), request = _OPENINGS[framing], _request_of(contract, names)
    uses = _UNSUPPORTED_USES.get(contract.capability, SUPPORTED_USES)
    use = uses[int(digest_of(request), 16) % len(uses)]
    return f"{opening.format(city=contract.city)} {request} {document} will present your answer as {use}."


def _unit(unit: str, names: dict[str, Any]) -> str:
    name, numbered = names["units"][unit], f"{names['unit_kind']} {unit}"
    if name == unit:
        return numbered if unit.isdigit() else name
    return numbered if name.split()[-1] == unit else f"{name} ({numbered})"
