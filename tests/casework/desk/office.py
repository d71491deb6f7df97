"""An office with a record of each kind, and a form with a control of each common kind."""

import io
from email.message import EmailMessage

from casework.baseline.arranging import create_case_baseline
from civi.participants import add_participants, give_consent
from tests.casework.factories import CHECKS, make_packet, release_cases

ROW = {"item": {"type": "string"}, "dollars": {"type": "number", "minimum": 0}}
SCHEMA = {
    "type": "object",
    "properties": {
        "decision": {"enum": ["reject", "pay"], "description": "What to do with the invoice."},
        "amount": {"type": "number", "x-unit": "dollars"},
        "due": {"type": "string", "format": "date"},
        "lines": {"type": "array", "items": {"type": "object", "properties": ROW, "required": list(ROW)}},
        "contact": {"type": "object", "properties": {"name": {"type": "string"}, "told": {"type": "boolean"}}},
    },
    "required": ["decision", "amount", "due", "lines"],
    "additionalProperties": False,
}
ANSWER = {"decision": "pay", "amount": 1250, "due": "2026-03-04", "lines": [{"item": "Paving", "dollars": 1500}]}
LETTER = b"We will pay on the fourth."
HOSTILE = b'<p onclick="alert(1)">A notice.</p><script>document.title="ran"</script><img src="/loaded-by-a-record">'


def _brief():
    message = EmailMessage()
    message["From"], message["Subject"] = "Ada Example <ada@office.example>", "Invoice 17"
    message["Date"] = "Mon, 02 Feb 2026 09:00:00 +0000"
    message.set_content("What do we pay? Hand in outbox/letter.txt too.")
    message.add_attachment("A rebate of $250.00 applies.", filename="credit.txt")
    return message.as_bytes()


def _word():
    import docx

    document = docx.Document()
    document.add_paragraph("The agreed price of paving is $1,500.00.")
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def office_packet(code="office-1", **fields):
    files = {"assignment.eml": _brief(), "records/contract.docx": _word(), "records/notice.html": HOSTILE}
    checks = [*CHECKS, {"id": "letter", "type": "file", "path": "letter.txt", "contains": ["the fourth"]}]
    private = {"reference/letter.txt": LETTER}
    fields = {"files": files, "schema": SCHEMA, "title": "Pay invoice 17", "private": private} | fields
    return make_packet(code, checks=checks, reference=ANSWER, **fields)


def open_baseline(study, packets, *, people=1, **plan):
    """A baseline on a new release of the packets, and the secrets of people who have agreed to take part."""
    plan = {"name": "People", "size": len(packets)} | plan
    baseline = create_case_baseline(release=release_cases(study, packets), by=None, **plan)
    tokens = add_participants(baseline=baseline, pseudonyms=[f"P{n + 1}" for n in range(people)], by=None)
    for participant in tokens:
        give_consent(participant=participant, version=1)
    return baseline, tokens
