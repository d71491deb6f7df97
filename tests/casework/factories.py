"""Packets, cases and releases for tests. The default case asks what is payable on an invoice of 1,500 less 250."""

from casework.packet_format.packet import Packet, json_bytes
from casework.packets.releases import freeze_case_release
from casework.packets.storing import add_packets

BRIEF = b"From: lead@office.example\nTo: you@office.example\nSubject: Invoice 17\n\nWhat do we pay? See records/.\n"
FILES = {
    "assignment.eml": BRIEF,
    "records/invoice.csv": b"item,dollars\nPaving,1500.00\n",
    "records/credit.txt": b"Credit of $250.00 against invoice 17.\n",
}
SCHEMA = {
    "type": "object",
    "properties": {
        "decision": {"type": "string", "enum": ["reject", "pay"]},
        "amount": {"type": "number", "description": "Dollars"},
    },
    "required": ["decision", "amount"],
    "additionalProperties": False,
}
CHECKS = [
    {"id": "decision", "type": "equals", "field": "/decision", "expect": "pay"},
    {"id": "amount", "type": "number", "field": "/amount", "expect": 1250, "tolerance": 0.005},
]
REFERENCE = {"decision": "pay", "amount": 1250}


def make_packet(code="case-1", *, checks=CHECKS, reference=REFERENCE, private=(), **fields):
    """`checks=None` makes one without a key. `private` adds to the key's files."""
    key = {
        "checks.json": json_bytes(checks),
        "reference.json": json_bytes(reference),
        "explanation.md": b"The credit comes off the invoice.\n",
    }
    fields = {"schema": SCHEMA, "files": FILES} | fields
    return Packet(code=code, private=({} if checks is None else key) | dict(private), **fields)


def add_case(study, packet=None, *, validated=True, **fields):
    """Stores the packet, or `make_packet(**fields)`, and returns its case."""
    return add_packets(study=study, packets=[packet or make_packet(**fields)], by=None, validated=validated)[0].case


def release_cases(study, packets=None, *, name="v1"):
    """Adds the packets (by default one, if the study has no case), and releases all of the study's cases."""
    if packets or not study.cases.exists():
        add_packets(study=study, packets=packets or [make_packet()], by=None, validated=True)
    return freeze_case_release(study=study, name=name, by=None)
