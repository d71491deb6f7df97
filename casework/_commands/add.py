from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.core.management.base import OutputWrapper
from django.db import transaction

from casework.packets.reading import read_packets
from casework.packets.soundness import audit_unscripted, soundness_warnings, store_audits
from casework.packets.storing import add_packets, summary_of
from civi.commands import add_study_option
from civi.database import long_transaction
from civi.studies import find_or_create_study

HELP = "Add packets, all or nothing. A changed packet becomes a new revision."


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="a packet’s folder or zip, or a folder of them"
    )
    add_study_option(parser)
    parser.add_argument("--validated", action="store_true", help="label the cases as validated elsewhere")
    parser.add_argument("--dry-run", action="store_true", help="say what would happen, and change nothing")


def run(out: OutputWrapper, *, paths: list[Path], study: str | None, validated: bool, dry_run: bool, **_: Any) -> None:
    packets = read_packets(paths)
    audits = audit_unscripted(packets)
    with long_transaction():
        into = find_or_create_study(study)
        added = add_packets(study=into, packets=packets, by=None, validated=validated)
        store_audits(added, audits)
        warnings = soundness_warnings(into, [one.case for one in added])
        transaction.set_rollback(dry_run)
    out.write(f"{'Would add' if dry_run else 'Added'} to “{into.name}”:")
    changed = [one for one in added if one.changes]
    for line in [summary_of(added), *changed, *(note for packet in packets for note in packet.notes)]:
        out.write(f"  {line}")
    for warning in warnings:
        out.write(f"Warning: {warning}")
