from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.core.management.base import OutputWrapper

from casework.checks import Runtime
from casework.packets.auditing import audit_packet
from casework.packets.reading import read_packets
from casework.sandboxing import sandbox_backend
from civi.errors import Refused
from civi.files.problems import listed
from civi.text import clean

HELP = "Test packets’ checks, and store nothing. The status is not 0 if one is unsound."


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="a packet’s folder or zip, or a folder of them"
    )


def run(out: OutputWrapper, *, paths: list[Path], **_: Any) -> None:
    packets, unsound = read_packets(paths), []
    for packet in packets:
        if not packet.private:
            out.write(f"{packet.code}: no key, so there is nothing to test, and its submissions will be unscored")
            continue
        audit = audit_packet(packet, Runtime(backend=sandbox_backend))
        out.write(f"{packet.code}: {'sound' if audit.sound else 'UNSOUND'}")
        for finding in audit.findings:
            out.write(clean(f"  {'yes' if finding.passed else 'NO '}  {finding.title}. {finding.detail}".rstrip()))
        for warning in audit.warnings:
            out.write(f"  Warning: {warning}")
        unsound += [packet.code] * (not audit.sound)
    if unsound:
        raise Refused(f"The checks of {len(unsound):,} of {len(packets):,} are unsound: {listed(unsound)}.")
