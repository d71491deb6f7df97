import json

import pytest

from casework.desk._answers import Reading, fields_for
from casework.desk._controls import form_of
from casework.desk.numbers import Ambiguous, read_date, read_number
from civi.errors import Refused
from tests.casework.desk.office import ANSWER, SCHEMA


def reading(schema, typed):
    return Reading(schema, {name: json.dumps(value) for name, value in typed.items()})


@pytest.mark.parametrize(
    ("text", "unit", "number"),
    [
        ("1250", "", 1250),
        (" $1,250.50 ", "", 1250.5),
        ("1,250", "dollars", 1250),
        ("$1,250", "", 1250),
        ("1,250,000", "", 1250000),
        ("1.250,5", "", 1250.5),
        ("1\u202f250,50 €", "", 1250.5),
        ("1’250.5", "", 1250.5),
        ("12,5", "", 12.5),
        ("0,125", "", 0.125),
        ("4.625", "percent", 4.625),
        ("4.625 %", "percent", 4.625),
        (".5", "", 0.5),
        ("12.", "", 12),
        ("($12.50)", "", -12.5),
        ("−3", "", -3),
        ("-$3", "", -3),
        ("1 day", "days", 1),
        ("１２", "", 12),
        ("1.5E+3", "", 1500),
    ],
)
def test_numbers_are_read_as_people_type_them(text, unit, number):
    assert read_number(text, unit=unit) == number


@pytest.mark.parametrize(
    ("text", "unit", "numbers"),
    [("1,250", "", [1250, 1.25]), ("1.255", "USD", [1255, 1.255]), ("12%", "", [12, 0.12])],
)
def test_a_number_that_reads_two_ways_is_asked_about_and_each_reading_settles_it(text, unit, numbers):
    with pytest.raises(Ambiguous) as asked:
        read_number(text, unit=unit)
    assert [read_number(typed, unit=unit) for _, typed in asked.value.readings] == numbers


@pytest.mark.parametrize(
    "text", ["", "ten", "1,2,3", "12 5", "--1", "(1", "1-2", "NaN", "1e999", "9" * 70, "10²", "1½"]
)
def test_what_is_no_number_is_refused(text):
    with pytest.raises(Refused, match="not a number"):
        read_number(text)


def test_dates_are_read_or_asked_about():
    assert {str(read_date(text)) for text in ("2026-03-14", "3/14/2026", "14 Mar 2026")} == {"2026-03-14"}
    assert {str(read_date(text)) for text in ("1er août 2026", "1 aout 2026", "1 de agosto de 2026")} == {"2026-08-01"}
    with pytest.raises(Ambiguous, match="4 March 2026 or 3 April 2026"):
        read_date("3/4/2026")
    with pytest.raises(Refused, match="not a date"):
        read_date("2026-02-30")


NODE = {"type": "object", "properties": {"name": {"type": "string"}, "next": {"$ref": "#/$defs/node"}}}
KINDS = [
    ({"type": ["number", "null"]}, "number", None),
    ({"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]}, "date", "2026-03-04"),
    ({"oneOf": [{"const": 1, "title": "One"}, {"const": "1"}]}, "choice", "1"),
    ({"anyOf": [{"enum": ["a"]}, {"type": "string"}]}, "text", "other"),
    ({"type": ["boolean", "null"]}, "choice", False),
    ({"enum": ["", None]}, "choice", None),
    ({"type": ["number", "string"]}, "json", "12"),
    ({"type": "number", "x-unit": "dollars"}, "number", 1.255),
    ({"type": "array", "items": {"type": "array", "items": {"type": "integer"}}}, "list", [[1, 2], [3]]),
    ({"type": "array", "items": {"enum": ["a", "b"]}}, "list", []),
    ({"type": "array", "prefixItems": [{"type": "integer"}]}, "json", [1]),
    ({"type": "object", "additionalProperties": {"type": "number"}}, "map", {"a/b": 1.5}),
    ({"$ref": "#/$defs/node"}, "group", {"name": "a", "next": {"name": "b"}}),
    ({"oneOf": [{"properties": {name: {"type": "integer"}}, "required": [name]} for name in "ab"]}, "group", {"b": 2}),
    (True, "json", {"any": [1]}),
]


@pytest.mark.parametrize(("described", "kind", "value"), KINDS)
def test_each_kind_of_field_has_a_control_that_can_give_its_value(described, kind, value):
    schema = {"properties": {"a/~": described}, "required": ["a/~"], "$defs": {"node": NODE}}
    assert form_of(schema).children[0].kind == kind
    fields = fields_for(schema, {"a/~": value})
    assert list(fields) == ["/a~1~0"] or kind == "group"
    assert "json" not in fields
    assert Reading(schema, fields).answer == {"a/~": value}
    assert not Reading(schema, fields).obstacles()


def test_a_schema_that_doubles_at_every_level_gives_a_bounded_form():
    levels = {str(n): {"properties": {key: {"$ref": f"#/$defs/{n + 1}"} for key in "ab"}} for n in range(40)}
    form = form_of({"$ref": "#/$defs/0", "$defs": levels | {"40": {"type": "string"}}})
    assert repr(form).count("Control(") < 700


def test_the_whole_answer_can_be_given_as_json():
    assert reading(SCHEMA, {"/amount": "1", "json": json.dumps(ANSWER)}).answer == ANSWER
    assert "not JSON" in reading(SCHEMA, {"json": "{"}).obstacles()[0].text
    assert "JSON object" in reading({}, {"json": "[1]"}).obstacles()[0].text


def test_nothing_is_answered_for_an_empty_form():
    empty = reading(SCHEMA, {})
    assert empty.answer == {"lines": []}
    assert [remark.place for remark in empty.obstacles()] == ["/decision", "/amount", "/due"]


def test_a_format_error_points_at_its_row_though_blank_rows_are_left_out():
    rows = [{"item": "", "dollars": ""}, {"item": "Paving", "dollars": "-1"}]
    typed = {"/decision": '"pay"', "/amount": "1", "/due": "2026-03-04", "/lines": rows}
    (obstacle,) = reading(SCHEMA, typed).obstacles()
    assert (obstacle.place, obstacle.label) == ("/lines/1/dollars", "Lines, row 2, Dollars")
    assert "minimum" in obstacle.text
