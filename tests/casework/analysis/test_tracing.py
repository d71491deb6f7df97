"""Tracing figures to tool results, and sorting failures."""

import pytest

from casework.analysis.evidence import Assertion, Scope, Source
from casework.analysis.memory import Part
from casework.analysis.results.failures import failure_kind
from casework.analysis.tracing import trace
from casework.checks import Result

JANUARY = ("2024-01-01", "2024-01-31")
ASKED = Scope(("3",), (JANUARY,), ("streets",))
PARTS = [Part("places", "3"), Part("periods", JANUARY), Part("services", "streets")]
CONSTRAINTS = {"family": "streets", "unit": "3", "start": JANUARY[0], "end": JANUARY[1]}


def shown(value, step, scope=ASKED, fields=("requests_daily.csv:requests",)):
    return Assertion("sum(requests)", value, scope, Source(step, f"t{step}", fields))


def traced(result, assertions, **brief):
    answer = {"structured_result": result, "analysis_brief": brief}
    return trace(answer, assertions, question="For each 10,000 residents from 2024-01-01?", parts=PARTS)


def test_a_figure_is_traced_to_the_value_that_rounds_to_it_in_the_nearest_scope():
    assertions = [shown(1204, 2, Scope(("4",))), shown(1204, 3), shown(-12.3456, 4), shown(77, 5, fields=())]
    figures = traced(
        {"outcome": "direct", "earlier": 1204, "later": 77, "value": 12.3, "ranking": [{"unit": 3, "value": -12.35}]},
        assertions,
        finding="311 had 1,204 requests in Ward 3 from January 1 to 2024-01-31, down 12% per 10,000 in 2024.",
        evidence=["1) t4 and policy/v2.md", "Districts 5, 6 and 7 had 12.4."],
    )
    assert [(one["field"], one["figure"], one["support"] and one["support"]["step"]) for one in figures] == [
        ("earlier", "1204", 3),
        ("later", "77", None),
        ("value", "12.3", None),
        ("ranking/0", "-12.35", 4),
        ("finding", "1204", 3),
        ("finding", "12", 4),
        ("evidence", "12.4", None),
    ]


@pytest.mark.parametrize(
    ("due", "given", "claims", "scope", "kind"),
    [
        ("direct", {"outcome": "refusal"}, None, ASKED, "wrong_outcome"),
        ("refusal", {"outcome": "direct", "value": 9}, None, ASKED, "wrong_outcome"),
        ("refusal", {"outcome": "refusal", "value": 9, "missing": "data"}, None, ASKED, "wrong_outcome"),
        ("qualified", {"outcome": "direct", "value": 9}, None, ASKED, "overclaim"),
        ("qualified", {"outcome": "qualified", "value": 9}, ("proxy", "descriptive"), ASKED, "overclaim"),
        ("direct", {"outcome": "direct", "value": 9}, ("descriptive", "proxy"), ASKED, "wrong_outcome"),
        ("direct", {"outcome": "direct", "value": 8}, None, Scope(("*",), (JANUARY,), ("streets",)), "wrong_scope"),
        ("direct", {"outcome": "direct", "value": 8}, None, Scope(("3",), (), ("streets",)), "wrong_scope"),
        ("direct", {"outcome": "direct", "value": 8}, None, Scope(("3",), (JANUARY,), ("*",)), "wrong_scope"),
        ("direct", {"outcome": "direct", "value": 8}, None, ASKED, "wrong_calculation"),
        ("direct", {"outcome": "direct", "value": 7}, None, ASKED, "unsupported_figure"),
        ("direct", {"outcome": "direct"}, None, ASKED, "left_out"),
        ("direct", {"outcome": "direct", "value": 9}, None, ASKED, "left_out"),
        ("direct", None, None, ASKED, "left_out"),
    ],
)
def test_a_failure_has_one_kind(due, given, claims, scope, kind):
    expected, (claim_due, claimed) = {"outcome": due, "value": 9}, claims or ("descriptive", "descriptive")
    checks = [
        Result("result", given == expected, expected=expected, submitted=given),
        Result("claim_type", claimed == claim_due, expected=claim_due, submitted=claimed),
    ]
    assert failure_kind(checks, CONSTRAINTS, traced(given, [shown(8, 2, scope)])) == kind
