import pytest
from django.core.management import CommandError

from casework.checks import Runtime, first_value_submission, format_errors
from casework.packets.auditing import audit_packet
from casework.packets.writing import write_packet
from tests.casework.factories import CHECKS, FILES, REFERENCE, SCHEMA, make_packet

DECISION, AMOUNT = CHECKS
CHANGING = "Changing any one answer fails a check"


def with_field(described, value, *checks, name="extra"):
    schema = SCHEMA | {"properties": SCHEMA["properties"] | {name: described}}
    checks = [{"id": name, "field": f"/{name}", "expect": value} | check for check in checks]
    return make_packet(schema=schema, reference=REFERENCE | {name: value}, checks=[*CHECKS, *checks])


def faults(packet, runtime=None):
    return {finding.title: finding.detail for finding in audit_packet(packet, runtime).findings if not finding.passed}


ROWS = {"type": "array", "items": {"properties": {"id": {"type": "string"}, "paid": {"type": "number"}, "why": {}}}}
CHOICES = {"type": "array", "items": {"enum": ["a", "b", "c"]}}
FIELDS = [
    ({"type": "string"}, "Acme Paving", {"type": "equals", "also": ["Acme"]}),
    ({"enum": ["a", "b", "c"]}, "b", {"type": "equals", "also": ["c"]}),
    ({"type": "boolean"}, False, {"type": "equals"}),
    ({"type": ["number", "null"]}, None, {"type": "equals"}),
    ({"type": "number"}, 0, {"type": "number", "tolerance": 2}),
    ({"type": "number", "minimum": 0, "maximum": 1}, 0.4, {"type": "number", "tolerance": 0.001}),
    ({"type": "string", "format": "date"}, "2026-03-04", {"type": "date"}),
    (CHOICES, ["a", "c"], {"type": "set"}),
    (CHOICES, [], {"type": "sequence"}),
    (
        ROWS,
        [{"id": "A", "paid": 1.5, "why": "x"}, {"id": "B", "paid": 0}],
        {"type": "rows", "key": "id", "ignore": ["why"]},
    ),
]


@pytest.mark.parametrize(("described", "value", "check"), FIELDS)
def test_a_field_is_sound_with_its_check_and_unsound_without(described, value, check):
    assert faults(with_field(described, value, check)) == {}
    assert "/extra" in faults(with_field(described, value))[CHANGING]


def test_free_text_needs_no_check():
    audit = audit_packet(with_field({"type": "string"}, "See the credit.", name="notes"))
    assert audit.sound and "No check reads the free text at /notes." in audit.warnings


def test_a_reference_that_fails_or_is_malformed_is_unsound():
    assert "expects 1250" in faults(make_packet(reference=REFERENCE | {"amount": 9}))["The reference passes"]
    assert "required" in faults(make_packet(reference={}))["The reference passes"]


def test_doing_nothing_must_not_pass():
    checks = [DECISION | {"expect": "reject"}, AMOUNT | {"expect": 0}]
    packet = make_packet(checks=checks, reference={"decision": "reject", "amount": 0})
    assert "The schema’s first values fail" in faults(packet)


def test_listing_everything_must_not_pass():
    schema, every = {"properties": {"cited": CHOICES}}, ["a", "b", "c"]
    checks = [{"id": "cited", "type": "set", "field": "/cited", "expect": every}]
    assert list(faults(make_packet(schema=schema, checks=checks, reference={"cited": every}))) == [
        "Listing everything fails"
    ]


def test_a_tolerance_that_accepts_double_is_unsound():
    assert "/amount is 2500" in faults(make_packet(checks=[DECISION, AMOUNT | {"tolerance": 5000}]))[CHANGING]
    assert (
        "/extra is 0.64" in faults(with_field({"type": "number"}, 0.32, {"type": "number", "tolerance": 5}))[CHANGING]
    )


def test_a_check_that_accepts_every_choice_is_unsound():
    assert (
        "every choice of /decision" in faults(make_packet(checks=[DECISION | {"also": ["reject"]}, AMOUNT]))[CHANGING]
    )


def test_an_answer_in_an_encoded_subject_is_a_warning():
    brief = b"Subject: =?utf-8?b?SXMgaXQgJDEsMjUwPw==?=\n\nDecide."
    [warning] = audit_packet(make_packet(files=FILES | {"assignment.eml": brief})).warnings
    assert warning.startswith("The brief gives away 1250")


def test_a_script_that_refuses_an_equivalent_form_is_unsound(bubblewrap):
    packet = with_field({"type": "string"}, "Acme", {"type": "equals"})
    script = b"def check(submission, outbox):\n    return submission.get('extra') == 'Acme'\n"
    checks = [*CHECKS, {"id": "e", "type": "equals", "field": "/extra", "expect": "Acme"}]
    checks.append({"id": "strict", "type": "script", "path": "s.py"})
    reference = REFERENCE | {"extra": "Acme"}
    packet = make_packet(schema=packet.schema, checks=checks, reference=reference, private={"s.py": script})
    assert list(faults(packet, Runtime(backend=lambda: bubblewrap))) == ["Equivalent forms pass"]


@pytest.mark.parametrize(
    ("brief", "amount", "warned"),
    [
        ("Pay or reject? It was $11,250, on 1250-B.", {}, []),
        ("Pay or reject? I make it $1,250.00.", {}, ["The brief gives away 1250"]),
        ("Please pay.", {}, ["The brief gives away “pay”"]),
        ("Decide.", {"description": "Such as 1250"}, ["The schema’s wording gives away 1250"]),
        ("Decide.", {"default": 1250.0}, ["The schema gives away 1250"]),
    ],
)
def test_an_answer_in_the_brief_or_the_schema_is_a_warning(brief, amount, warned):
    schema = SCHEMA | {"properties": SCHEMA["properties"] | {"amount": {"type": "number"} | amount}}
    audit = audit_packet(make_packet(schema=schema, files=FILES | {"assignment.eml": f"To: a\n\n{brief}".encode()}))
    assert audit.sound and [warning.partition(", which")[0] for warning in audit.warnings] == warned


def test_first_values_fit_their_schema():
    fields = {
        "choice": {"$ref": "#/$defs/choice"},
        "count": {"type": "integer", "exclusiveMinimum": 2},
        "day": {"type": "string", "format": "date"},
        "some": CHOICES | {"minItems": 2, "uniqueItems": True},
        "either": {"anyOf": [{"type": "boolean"}, {"type": "null"}]},
    }
    schema = {"properties": fields, "$defs": {"choice": {"enum": ["z", "y"]}}}
    first = first_value_submission(schema)
    assert first == {"choice": "z", "count": 3, "day": "2000-01-01", "some": ["a", "b"], "either": False}
    assert format_errors(schema, first) == []


def test_the_command_fails_only_for_an_unsound_packet(civi, tmp_path):
    write_packet(make_packet("good"), tmp_path)
    write_packet(make_packet("public", checks=None), tmp_path)
    assert "good: sound" in civi("cases", "check", tmp_path)
    write_packet(make_packet("lax", checks=[DECISION]), tmp_path)
    with pytest.raises(CommandError, match="1 of 3 are unsound: lax"):
        civi("cases", "check", tmp_path)
