"""Packets in `civi import` and in uploads."""

from casework.packets.packet import Packet
from casework.packets.reading import holds_packets, read_packets
from casework.packets.storing import add_packets
from civi.files.batches import Batch
from civi.files.importers import Importer
from civi.files.problems import listed
from civi.models import Role


def _store(batch: Batch, packets: list[Packet]) -> None:
    added = add_packets(study=batch.study, packets=packets, by=batch.by, validated=batch.validated)
    for one in added:
        batch.count("cases", one.outcome)
    if codes := [one.case.code for one in added if one.outcome == "added"]:
        batch.notes.append(f"New: {listed(codes, 50)}.")
    batch.notes += [f"{one}." for one in added if one.changes]
    if keyless := [packet.code for packet in packets if not packet.private]:
        batch.notes.append(f"Without a key, so work on them is saved as unscored: {listed(keyless)}.")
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
    read_claimed=read_packets,
)
