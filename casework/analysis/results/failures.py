"""Why an attempt at an analysis task did not pass. Nothing here uses Django."""

from collections.abc import Mapping, Sequence
from typing import Any

from casework.analysis.evidence import ALL, Scope
from casework.checks import Result

_Json = Mapping[str, Any]
KINDS = {
    "wrong_scope": "A figure comes from other places, days or services than the task’s.",
    "wrong_calculation": "The figures come from tool results in the task’s scope, and are not what was asked for.",
    "unsupported_figure": "The result is wrong, and has a figure that no tool result supports.",
    "overclaim": "It is direct where it had to qualify, or gives a stronger claim type than the figure allows.",
    "wrong_outcome": "It refuses or qualifies without cause, misses a refusal, or misnames what is missing.",
}
OTHERS = {
    "left_out": "Nothing valid was handed in, or it lacks its figure, its claim type or a part of the brief.",
    "not_traced": "The result is wrong, and it was made elsewhere, so there are no tool results to compare.",
}
_BY_STRENGTH = ("unsupported", "associational", "proxy", "descriptive")
_FIGURES = ("earlier", "later", "value", "ranking")


def failure_kind(checks: Sequence[Result], constraints: _Json, figures: Sequence[_Json] | None) -> str:
    """The first that applies: the outcome, then the figures, then the brief. `figures` is None without steps."""
    by_id = {check.id: check for check in checks}
    result, claim = by_id.get("result"), by_id.get("claim_type")
    if not (result and claim and "outcome" in (result.submitted or ())):
        return "left_out"
    given, expected = result.submitted, result.expected
    if given["outcome"] != expected["outcome"]:
        return "overclaim" if (given["outcome"], expected["outcome"]) == ("direct", "qualified") else "wrong_outcome"
    if not result.passed:
        return _fault_of_result(given, expected, constraints, figures)
    if claim.passed or claim.submitted not in _BY_STRENGTH:
        return "left_out"
    stronger = _BY_STRENGTH.index(claim.submitted) > _BY_STRENGTH.index(claim.expected)
    return "overclaim" if stronger else "wrong_outcome"


def _fault_of_result(given: _Json, expected: _Json, constraints: _Json, figures: Sequence[_Json] | None) -> str:
    wanted = [name for name in _FIGURES if name in expected]
    if any(given.get(name) in (None, []) for name in wanted):
        return "left_out"
    if expected["outcome"] == "refusal" and given["value"] == expected["value"]:
        return "wrong_outcome"
    if figures is None:
        return "not_traced"
    own = [figure for figure in figures if figure["field"].partition("/")[0] in wanted]
    if any(one["support"] and not _in_scope(one, constraints, ranks="ranking" in wanted) for one in own):
        return "wrong_scope"
    return "wrong_calculation" if all(figure["support"] for figure in own) else "unsupported_figure"


def _in_scope(figure: _Json, asked: _Json, *, ranks: bool) -> bool:
    scope = Scope.from_json(figure["support"]["scope"])
    if ranks:
        in_place = (
            len(scope.places) == 1 and scope.places != ALL and scope.places[0] in asked.get("units", scope.places)
        )
    else:
        in_place = scope.places == ((asked["unit"],) if asked.get("unit") is not None else ALL)
    return in_place and scope.services == (asked.get("family"),) and _in_period(figure["field"], scope, asked)


def _in_period(field: str, scope: Scope, asked: _Json) -> bool:
    if "start" not in asked:
        return True
    later, earlier = (asked["start"], asked["end"]), (asked.get("earlier_start"), asked.get("earlier_end"))
    allowed = {"earlier": {earlier}, "later": {later}}.get(field, {earlier, later})
    # The busiest day's own count is of that day alone.
    one_day = [start == end and later[0] <= start <= later[1] for start, end in scope.periods] == [True]
    return one_day or (bool(scope.periods) and set(scope.periods) <= allowed)
