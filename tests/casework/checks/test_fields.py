import json

import pytest

from casework.checks import OfficeChecker, assess, read_checks
from casework.packets.validating import validate_packet
from civi.errors import Refused
from tests.casework.factories import CHECKS, SCHEMA, make_packet

A, B = {"id": "A-1", "paid": 10.5, "on": "2026-03-04"}, {"id": "B-2", "paid": 0}
# Each check, the values that pass it and the values that fail it.
TYPES = [
    (
        {"type": "equals", "expect": "Pay O’Neil in part", "also": ["partial"]},
        ["  pay o'neil\u00a0IN\n part ", "Partial"],
        ["pay", "Do not pay O’Neil in part", "", None, ["partial"]],
    ),
    ({"type": "equals", "expect": "2020"}, [" 2020"], ["Still looking at 2020 and 2021", "20 20", 2020]),
    ({"type": "equals", "expect": True}, [True], [1, 1.0, "true", False]),
    ({"type": "equals", "expect": [1, {"a": 0}]}, [[1.0, {"a": 0}]], [[True, {"a": 0}], [1, {"a": False}], [1]]),
    ({"type": "number", "expect": 1250}, [1250.0, "1,250", "$1,250.00"], [1250.001, "1.250", "12,50", "1250 or 9", ""]),
    ({"type": "number", "expect": 1}, [1.0, "+1"], [True, [1], None, "1e999999999", "--1"]),
    ({"type": "number", "expect": 1.1, "tolerance": 0.1}, [1, 1.2], [0.9999999999, 1.2000000001]),
    ({"type": "number", "expect": -12.5}, ["-$12.50", "($12.50)", "−12.5"], [12.5, "(-12.5)"]),
    (
        {"type": "date", "expect": "2026-03-04"},
        ["2026-03-04T23:00:00-08:00", "March 4th, 2026", "Wed, 4 Mar. 2026", "2026/3/4", "04-MAR-2026"],
        ["2026-04-03", "03/04/2026", "March 2026", "2026-03-04 or 2026-03-05", "2026-02-30", 20260304],
    ),
    ({"type": "date", "expect": "2026-09-25"}, ["9/25/2026", "25.09.2026", "Sept. 25, 2026"], ["9/25/26"]),
    ({"type": "set", "expect": ["a", 1]}, [[1.0, "A "]], [[], ["a"], ["a", 1, "b"], ["a", "A", 1], ["a", True], "a"]),
    ({"type": "set", "expect": []}, [[]], [None, "", {}, ["a"]]),
    ({"type": "sequence", "expect": ["a", "b"]}, [["A", "b"]], [["b", "a"], ["a", "b", "b"], ["a"], "ab"]),
    (
        {"type": "rows", "key": "id", "expect": [A, B], "tolerance": 0.01, "ignore": ["why"]},
        [[B, A], [A | {"id": "a-1", "paid": 10.51, "on": "4 March 2026", "why": "So."}, B | {"on": None}]],
        [
            [A],
            [A, B, B],
            [A, B, {"id": "C"}],
            [A | {"paid": 10.52}, B],
            [A, B | {"paid": False}],
            [A, B | {"x": 1}],
            [1],
        ],
    ),
    (
        {"type": "rows", "key": ["a", "b"], "expect": [{"a": 1, "b": 2, "c": 3, "d": 4}], "tolerance": {"c": 1}},
        [[{"a": 1, "b": 2, "c": 4, "d": 4}]],
        [[{"a": 1, "b": 2, "c": 3, "d": 5}], [{"a": 2, "b": 1, "c": 3, "d": 4}]],
    ),
]


@pytest.mark.parametrize(("check", "right", "wrong"), TYPES)
def test_equivalent_forms_pass_and_nothing_else_does(check, right, wrong):
    checks = json.dumps([{"id": "x", "field": "/a~1b"} | check]).encode()
    checker = OfficeChecker({"properties": {"a/b": {}}}, {"checks.json": checks})
    assert [value for value in right if assess(checker, {"a/b": value}).status != "passed"] == []
    assert [value for value in wrong if assess(checker, {"a/b": value}).status != "failed"] == []
    assert assess(checker, {}).status == "failed"


def test_an_optional_check_counts_in_the_score_alone():
    checks = json.dumps([CHECKS[0], CHECKS[1] | {"required": False}]).encode()
    assessment = assess(OfficeChecker(SCHEMA, {"checks.json": checks}), {"decision": "pay", "amount": 0})
    assert (assessment.status, assessment.score) == ("passed", 0.5)


@pytest.mark.parametrize(
    ("checks", "cause"),
    [
        ([CHECKS[1] | {"field": "/total"}], "the schema has no field /total"),
        ([CHECKS[1] | {"field": "amount"}], "JSON Pointer"),
        ([CHECKS[1] | {"type": "regex"}], "regex, is not one of"),
        ([CHECKS[1] | {"tolerence": 1}], "“tolerence” is not a key"),
        ([CHECKS[1] | {"tolerance": -1}], "0 or more"),
        ([CHECKS[1] | {"expect": True}], "must be a number"),
        ([CHECKS[0] | {"type": "date", "expect": "3/4/2026"}], "must be a date"),
        ([CHECKS[0] | {"type": "set", "expect": []}], "cannot check /decision"),
        ([CHECKS[0], CHECKS[0]], "the same id"),
        ([CHECKS[0] | {"required": False}], "no required check"),
        ([CHECKS[0] | {"required": "no"}], "true or false"),
        ([{"id": "s", "type": "script", "path": "check.py"}], "private/check.py, is missing"),
        ([{"id": "s", "type": "script", "path": "../check.py"}], "within private/"),
        ([{"id": "f", "type": "file", "path": "a.txt", "omits": [" "]}], "none of them empty"),
        ([{"id": "m", "type": "manual"}], "“rubric” is missing"),
        (["amount"], "check 1: it must be an object"),
        ([], "must be a list"),
    ],
)
def test_a_check_that_cannot_work_is_refused_with_the_file_and_the_cause(checks, cause):
    with pytest.raises(Refused, match=f"^case-1/private/checks.json.*{cause}"):
        validate_packet(make_packet(checks=checks))


def test_fields_are_found_through_references_and_rows_are_checked_too():
    row = {"properties": {"id": {}, "paid": {}}}
    schema = {"allOf": [{"properties": {"lines": {"items": {"$ref": "#/$defs/row"}}}}], "$defs": {"row": row}}
    check = {"id": "x", "type": "rows", "field": "/lines", "key": "id", "expect": [B]}
    assert read_checks(schema, {"checks.json": json.dumps([check]).encode()})[0].key == ("id",)
    with pytest.raises(Refused, match="no field “on”"):
        read_checks(schema, {"checks.json": json.dumps([check | {"expect": [A]}]).encode()})
