"""Packets in `civi import` and in uploads."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from casework.checks import Audit
from casework.packet_format.packet import Packet
from casework.packets.reading import holds_packets, read_packets
from casework.packets.soundness import audit_unscripted, soundness_warnings, store_audits
from casework.packets.storing import add_packets
from civi.files.batches import Batch
from civi.files.importers import Importer
from civi.files.problems import listed
from civi.models import Role
from civi.text import counted

_Record = tuple[Packet, Audit | None]


def _read(paths: Sequence[Path]) -> list[_Record]:
    audits = audit_unscripted(packets := read_packets(paths))
    return [(packet, audits.get(packet.code)) for packet in packets]


def _audit_notes(records: list[_Record]) -> Iterator[str]:
    """Without details, which quote the key."""
    audits = [(packet.code, audit) for packet, audit in records if audit]
    if sound := sum(audit.sound for _, audit in audits):
        yield f"The checks on the checks hold for {counted(sound, 'case')}."
    for code, audit in audits:
        if failed := [f"“{finding.title}”" for finding in audit.findings if not finding.passed]:
            yield f"{code} cannot be accepted until it is repaired. These do not hold: {', '.join(failed)}."
    if warned := [code for code, audit in audits if audit.warnings]:
        yield f"With warnings, such as an answer given away, on their pages under Case review: {listed(warned)}."
    if scripted := [packet.code for packet, _ in records if packet.scripts]:
        yield f"Not tested until their review, since they have scripts: {listed(scripted)}."


def _store(batch: Batch, records: list[_Record]) -> None:
    packets = [packet for packet, _ in records]
    added = add_packets(study=batch.study, packets=packets, by=batch.by, validated=batch.validated)
    store_audits(added, {packet.code: audit for packet, audit in records if audit})
    for one in added:
        batch.count("cases", one.outcome)
    if codes := [one.case.code for one in added if one.outcome == "added"]:
        batch.notes.append(f"New: {listed(codes, 50)}.")
    batch.notes += [f"{one}." for one in added if one.changes]
    if keyless := [packet.code for packet in packets if not packet.private]:
        batch.notes.append(f"Without a key, so work on them is saved as unscored: {listed(keyless)}.")
    batch.notes += _audit_notes(records)
    batch.notes += soundness_warnings(batch.study, [one.case for one in added if one.case.validated_elsewhere])
    batch.notes += [note for packet in packets for note in packet.notes]


IMPORTER = Importer(
    order=900,
    name="packets of cases",
    columns=frozenset(),
    recognises=lambda sheet: False,
    read=lambda sheet, source: [],
    store=_store,
    roles=(Role.RESEARCHER,),
    benchmark="",  # Each packet turns on its own.
    claims=holds_packets,
    read_claimed=_read,
)
