import json

import pytest

from casework.checks import _format, format_errors, read_schema
from civi.errors import Refused
from tests.casework.factories import SCHEMA


def errors(described, value, **more):
    return format_errors(read_schema(json.dumps({"properties": {"x": described}} | more)), {"x": value})


def test_errors_name_the_field_and_what_to_change():
    assert format_errors(SCHEMA, {"decision": "maybe", "total": True}) == [
        '/decision: "maybe" must be one of ["reject", "pay"].',
        "Top level: 'amount' is a required property.",
        "Top level: “total” is not a field. The fields are: decision, amount.",
    ]
    assert errors({"type": "number"}, True) == ["/x: true must be of type number."]
    assert errors({"format": "date"}, "3/4/2026") == ['/x: "3/4/2026" must be a date, written YYYY-MM-DD.']


def test_a_wrong_answer_has_a_valid_format():
    assert format_errors(SCHEMA, {"decision": "reject", "amount": -1}) == []


def test_cents_are_multiples_of_a_cent():
    assert not errors({"multipleOf": 0.01}, 19.99) and errors({"multipleOf": 0.01}, 19.995)


def test_many_rows_are_compared_for_repeats_within_the_limit():
    rows = [{"n": number} for number in range(20_000)]
    assert errors({"uniqueItems": True}, rows) == []
    assert errors({"uniqueItems": True}, [*rows, {"n": 1.0}]) == ["/x: no item may be repeated."]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (float("nan"), "not finite"),
        (10**400, "too large"),
        (json.loads("[" * 99 + "]" * 99), "nested"),
        ([0] * 60_000, "values"),
    ],
    ids=range(4),
)
def test_a_submission_past_a_limit_is_malformed(value, cause):
    assert cause in errors({}, value)[0]


def test_errors_stay_few_and_short():
    found = errors({"items": {"type": "number"}}, ["\x00" * 5000] * 100)
    assert len(found) == 21 and max(map(len, found)) < 200


def test_no_submission_keeps_the_check_busy(monkeypatch):
    monkeypatch.setattr(_format, "_PROCESSOR_SECONDS", 0.1)
    slow, text = "^(a|aa)+$", "a" * 80 + "!"
    assert "too long" in errors({"pattern": slow}, text)[0]
    assert "too long" in errors({"patternProperties": {slow: {}}}, {text: 1})[0]
    branch = {"properties": {"x": {"$ref": "#"}}, "type": "object"}
    nested = json.loads('{"x":' * 40 + "1" + "}" * 40)
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    assert "too long" in errors({"anyOf": [branch, branch]}, nested, **dialect)[0]


@pytest.mark.parametrize("reference", ["other.json", "#/$defs/none", "https://schemas.invalid/a.json"])
def test_a_reference_that_leaves_the_schema_is_refused(reference):
    with pytest.raises(Refused, match="Nothing is fetched"):
        errors({"$ref": reference}, 1)
