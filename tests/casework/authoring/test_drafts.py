import json
from email import message_from_bytes, policy

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from casework.authoring import drafts
from casework.authoring._form import DraftForm
from casework.office.library.building import build_library
from casework.packets.standing import standing_of
from casework.packets.stored import packet_of
from casework.packets.storing import add_packets
from civi.errors import Refused
from tests.casework.authoring.writing import add, sound_draft
from tests.casework.desk.office import office_packet
from tests.casework.factories import CHECKS, REFERENCE, SCHEMA, add_case, make_packet
from tests.factories import client_for, make_member

SCRIPT = {"id": "script", "type": "script", "path": "check.py"}
CODE = b"def check(submission, outbox):\n    return True\n"


@pytest.fixture
def author(study):
    return make_member(study, "researcher")


def key(packet):
    return [json.loads(packet.private[name]) for name in ("checks.json", "reference.json")]


def repair(case, by, **typed):
    """Saves every input first, as a browser does."""
    draft = drafts.start_repair(case=case, by=by)
    changes = {name.replace("_", "-"): text for name, text in typed.items()}
    drafts.save_typed(draft=draft, typed=DraftForm(draft).texts() | changes)
    return draft


def test_every_type_of_field_becomes_a_sound_case_that_opens_again_unchanged(author):
    draft = sound_draft(author)
    drafts.save_typed(draft=draft, typed={"from": "Zoë, Accounts", "date": "2026-02-02"})
    add(draft, "date", label="Due", answer="2026-03-04")
    add(draft, "yesno", label="Late?", answer="yes", weight="optional")
    add(draft, "choice", label="Decision", choices="Reject\nPay", answer="pay")
    add(draft, "text", label="Décision", answer="Acme", also="Acme Ltd")
    add(draft, "list", label="Rules", choices="A\nB\nC", answer="C\nA", order="sequence")
    columns = {"c0_label": "Item", "c1_label": "Cost", "c1_type": "number", "c1_unit": "%", "c1_tolerance": "±0.5%"}
    add(draft, "table", label="Lines", **columns, r0_c0="Paving", r0_c1="1500", r2_c0="Credit", r2_c1="(250)")
    letter = add(draft, "document", path="letter.txt", contains="the fourth", omits="secret")
    add(draft, "rubric", rubric="It is polite.", path="letter.txt")
    drafts.add_example(draft=draft, item_id=letter, upload=SimpleUploadedFile("mine.txt", b"On the fourth."))
    drafts.add_records(draft=draft, uploads=[SimpleUploadedFile("invoice.csv", b"Paving,1500")])

    case = drafts.send_for_review(draft=draft)
    packet = packet_of(case, with_key=True)
    checks, reference = key(packet)
    assert reference == {
        "amount_due": 1250,
        "due": "2026-03-04",
        "late": True,
        "decision": "Pay",
        "decision_2": "Acme",
        "rules": ["C", "A"],
        "lines": [{"item": "Paving", "cost": 1500}, {"item": "Credit", "cost": -250}],
    }
    assert [check["type"] for check in checks] == [
        "number",
        "date",
        "equals",
        "equals",
        "equals",
        "sequence",
        "rows",
        "file",
        "manual",
    ]
    assert (checks[0]["tolerance"], checks[2]["required"], checks[6]["tolerance"]) == (0.01, False, {"cost": 0.5})
    assert packet.schema["properties"]["amount_due"]["x-unit"] == "dollars"
    assert packet.schema["x-files"][0]["path"] == "outbox/letter.txt"
    assert (case.code, standing_of(case)) == ("pay-invoice-17", "waiting")
    assert list(packet.files) == ["assignment.eml", "records/invoice.csv"]
    assert "From: Zoë, Accounts\n" in packet.files["assignment.eml"].decode()
    again = repair(case, author)
    assert drafts.built(again).packet == packet
    assert "kept" not in {item["type"] for item in again.items}


@pytest.mark.parametrize(
    ("kind", "inputs", "place", "said"),
    [
        ("number", {"answer": "about ten"}, "answer", "is not a number"),
        ("number", {"answer": "1,250"}, "answer", "mean 1250 or 1.25"),
        ("number", {"answer": "1", "tolerance": "-1"}, "tolerance", "below 0"),
        ("number", {"answer": "900", "tolerance": "5%"}, "tolerance", "not as a percentage"),
        ("date", {"answer": "2026-02-30"}, "answer", "is not a date"),
        ("date", {"answer": "3/4/2026"}, "answer", "reads two ways"),
        ("choice", {"choices": "A\nB", "answer": "C"}, "answer", "one of the choices"),
        ("text", {}, "answer", "Enter the right answer"),
        ("table", {"c0_label": "Item", "r0_c0": "a", "r1_c0": "A"}, "r1-c0", "like an earlier row"),
        ("table", {"c0_label": "Item", "r0_c0": "a", "r0_c1": "1"}, "c1-label", "Name this column"),
        ("document", {"path": "letter.txt"}, "example", "Upload an example"),
    ],
)
def test_a_mistake_is_named_at_its_input_and_what_was_typed_stays(author, kind, inputs, place, said):
    draft = sound_draft(author)
    item = add(draft, kind, label="Mine", **inputs)
    assert said in drafts.built(draft).problems[f"{item}-{place}"]
    with pytest.raises(Refused, match="not finished"):
        drafts.send_for_review(draft=draft)
    draft.refresh_from_db()
    assert set(inputs.values()) <= set(draft.typed.values())


def test_a_case_that_fails_the_checks_on_its_checks_is_not_stored(study, author):
    draft = sound_draft(author)
    drafts.save_typed(draft=draft, typed={"f1-tolerance": "2000"})
    page = client_for(author).get(study.url("authoring:checks", draft.pk)).text
    assert "This passes, with no file handed in" in page
    with pytest.raises(Refused, match="fails the checks on its checks"):
        drafts.send_for_review(draft=draft)
    assert not study.cases.exists()


def test_the_author_is_warned_of_an_answer_in_the_brief_and_a_record_that_cannot_be_shown(study, author):
    draft, client = sound_draft(author), client_for(author)
    drafts.save_typed(draft=draft, typed={"body": "Is it $1,250?"})
    assert "which “Amount due” expects" in client.get(study.url("authoring:checks", draft.pk)).text
    drafts.add_records(draft=draft, uploads=[SimpleUploadedFile("memo.docx", b"cut short")])
    page = client.get(study.url("authoring:draft", draft.pk), {"unreadable": ""}).text
    assert (page.count("<li>"), "records/memo.docx: It is damaged" in page) == (1, True)


def test_a_repair_of_a_library_case_changes_nothing_by_itself(author):
    packet = next(build_library(["late-payment"], 1))
    draft = repair(add_case(author.study, packet), author)
    assert drafts.built(draft).packet == packet
    with pytest.raises(Refused, match="Nothing differs"):
        drafts.send_for_review(draft=draft)


def test_a_repair_keeps_what_the_form_cannot_show(author):
    extra = {"oneOf": [{"type": "null"}, {"const": 7}]}
    fields = SCHEMA["properties"] | {"amount": {"type": "number", "minimum": 0}, "odd": extra}
    checks = [
        CHECKS[0],
        CHECKS[1] | {"description": "Net"},
        {"id": "odd", "type": "equals", "field": "/odd", "expect": 7},
    ]
    packet = make_packet(
        schema=SCHEMA | {"properties": fields},
        files=office_packet().files,
        checks=checks,
        reference=REFERENCE | {"odd": 7},
        private={"facts.json": b'{"situation": "credit"}'},
    )
    case = add_case(author.study, packet)
    repaired = drafts.send_for_review(draft=repair(case, author, f2_answer="1200", body="Pay it — soon."))
    after = packet_of(repaired, with_key=True)
    assert (repaired.revision, standing_of(repaired)) == (2, "waiting")
    assert (after.schema, after.facts) == (packet.schema, packet.facts)
    assert key(after) == [[checks[0], checks[1] | {"expect": 1200}, checks[2]], REFERENCE | {"amount": 1200, "odd": 7}]
    email = message_from_bytes(after.files["assignment.eml"], policy=policy.default)
    assert (email["Subject"], email.get_body().get_content()) == ("Invoice 17", "Pay it — soon.\n")
    assert [part.get_filename() for part in email.iter_attachments()] == ["credit.txt"]


def test_a_repair_mends_a_reference_that_fails_and_gives_a_key_to_a_case_without_one(author):
    wrong = add_case(author.study, code="wrong", reference=REFERENCE | {"amount": 1})
    keyless = add_case(author.study, code="keyless", checks=None)
    typed = {"f1_answer": "pay", "f2_answer": "1250", "f1_weight": "required", "f2_weight": "required"}
    for draft in (repair(wrong, author), repair(keyless, author, **typed, explanation="Subtract.")):
        assert key(packet_of(drafts.send_for_review(draft=draft), with_key=True))[1] == REFERENCE


def test_a_removed_field_leaves_the_case_and_can_be_put_back(author):
    draft = repair(add_case(author.study), author)
    drafts.change_item(draft=draft, item_id="f1", change="remove")
    packet = drafts.built(draft).packet
    assert (key(packet), packet.schema["required"]) == ([CHECKS[1:], {"amount": 1250}], ["amount"])
    drafts.change_item(draft=draft, item_id="f1", change="restore")
    assert drafts.built(draft).packet == make_packet()


def test_a_repair_starts_from_the_latest_revision_and_replaces_a_later_one_only_knowingly(author):
    first, _ = add_case(author.study), add_case(author.study, title="Second")
    draft = repair(first, author, function="Pay")
    assert draft.title == "Second"
    third = add_case(author.study, title="Third")
    with pytest.raises(Refused, match="has had a new revision"):
        drafts.send_for_review(draft=draft)
    assert drafts.send_for_review(draft=draft, replacing=third.pk).revision == 4
    with pytest.raises(Refused, match="closed"):
        drafts.save_typed(draft=draft, typed={"title": "Late"})


def test_only_a_lead_adds_or_changes_a_script_but_anyone_may_keep_one(study, author, lead):
    def scripted(code=CODE, **more):
        return [make_packet(checks=[*CHECKS, SCRIPT], private={"check.py": code, **more})]

    client = client_for(author)
    draft = sound_draft(author)
    assert client.post(study.url("authoring:change", draft.pk), {"do": "add script"}).status_code == 403
    with pytest.raises(Refused, match="only a lead"):
        add_packets(study=study, packets=scripted(), by=author)
    case = add_packets(study=study, packets=scripted(), by=lead)[0].case
    for packets in (scripted(CODE + b"# More\n"), scripted(**{"json.py": b""})):
        with pytest.raises(Refused, match="only a lead"):
            add_packets(study=study, packets=packets, by=author)
    repaired = drafts.built(repair(case, author, f2_answer="1200")).packet
    assert add_packets(study=study, packets=[repaired], by=author)[0].outcome == "revised"
    add(own := sound_draft(lead), "script", code=CODE.decode())
    assert drafts.built(own).packet.private["script.py"] == CODE
    own.author.is_lead = False
    assert "Only a lead" in drafts.built(own).problems["f2-code"]


def test_a_draft_is_its_authors_alone(study, author, lead):
    draft = sound_draft(author)
    for route in ("draft", "checks", "try"):
        assert client_for(lead).get(study.url(f"authoring:{route}", draft.pk)).status_code == 404
