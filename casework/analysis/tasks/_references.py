"""A submission that passes, and its explanation for reviewers."""

from typing import Any

from casework.analysis.tasks.contracts import Contract
from casework.analysis.tasks.wording import scope_of

_REQUESTS = "`requests` in requests_daily.csv"
_METHODS = {
    "count": f"The sum of {_REQUESTS}.",
    "peak": f"The largest daily sum of {_REQUESTS}.",
    "rank": f"The sum of {_REQUESTS} for each unit.",
    "trend": f"The sum of {_REQUESTS} in each period, and their difference over the earlier one.",
    "compare_volume": f"The sum of {_REQUESTS} for each of the two units.",
    "compare_closure": "The sum of `total_days` over the sum of `closed` in closures_daily.csv, for each unit.",
    "correlation": f"The daily sums of {_REQUESTS}, joined by date to weather_daily.csv.",
    "rate": f"The sum of {_REQUESTS}, over `population` in census_proxy.csv.",
    "sample_near": "The coordinates in points.csv, tested against boundaries.geojson and the great-circle distance.",
    "missing_family": f"families.csv lacks the service asked for. The figure sums {_REQUESTS} for the nearest family.",
    "missing_grain": f"No table is finer than a day. The figure is the largest daily sum of {_REQUESTS}.",
}
_LIMITATIONS = {
    "governance_boundary": "The count is of reports. It cannot show need, blame or neglect.",
    "missing_family": "The figure is for a whole family, and says nothing of the service asked for.",
    "missing_time_grain": "The figure is for a whole day, and says nothing of any part of one.",
    "weather_association": "An association at one station is not a cause: the season and the weekday move both.",
    "population_rate": "The population is summed from tracts, and those who report need not live there.",
    "place_from_sample": "The points are a capped sample, so their number is not the number of requests.",
}
_OF_ALL_REPORTS = "These are the reports that the bundle holds, which do not measure need."


def reference_of(contract: Contract, names: dict[str, Any]) -> dict[str, Any]:
    result = contract.result
    figures = [f"{names['units'][row['unit']]}: {row['value']}" for row in result.get("ranking", ())]
    if "earlier" in result:
        figures = [f"from {result['earlier']} to {result['later']}, a change of {result['value']}%"]
    scope = scope_of(contract, names) | {"service": contract.constraints["family"]}
    brief = {
        "finding": "For “{service}” in {place}, {period}: ".format_map(scope)
        + f"{'; '.join(figures) or result['value']}.",
        "evidence": _METHODS[contract.operation],
        "limitations": _LIMITATIONS.get(contract.capability, _OF_ALL_REPORTS),
        "claim_type": contract.claim_type,
    }
    return {"structured_result": result, "analysis_brief": brief}


def explanation_of(contract: Contract, names: dict[str, Any]) -> str:
    brief = reference_of(contract, names)["analysis_brief"]
    verdict = f"The outcome is {contract.outcome}, and the claim type {contract.claim_type}."
    return f"{brief['finding']}\n\n{brief['evidence']}\n\n{verdict} {brief['limitations']}\n"
