from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.core.management.base import OutputWrapper
from django.db import transaction

from casework.office.library.adding import add_library_cases
from casework.office.library.building import DEFAULT_SEED, DEFAULT_VARIANTS, build_library, family_names
from casework.packets.writing import write_packet
from civi.commands import add_study_option
from civi.errors import Refused
from civi.studies import find_or_create_study
from civi.text import clean, counted

HELP = "Build the library’s office cases, into the study or into a folder."


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument(
        "--family", action="append", metavar="F", help=f"may be repeated; by default all: {', '.join(family_names())}"
    )
    parser.add_argument(
        "--variants", type=int, default=DEFAULT_VARIANTS, metavar="N", help="cases of each family (default %(default)s)"
    )
    parser.add_argument("--seed", default=DEFAULT_SEED, metavar="S", help="any text; another seed gives other cases")
    parser.add_argument("--output", type=Path, metavar="DIR", help="write packets here, and change no study")
    add_study_option(parser)


def run(
    out: OutputWrapper,
    *,
    family: list[str] | None,
    variants: int,
    seed: str,
    output: Path | None,
    study: str | None,
    **_: Any,
) -> None:
    packets = build_library(family or (), variants, clean(seed).strip())
    if output:
        if output.exists() and not output.is_dir():
            raise Refused(f"{output} is a file. Give the name of a folder.")
        written = [write_packet(packet, output) for packet in packets]
        out.write(f"Wrote {counted(len(written), 'case')} to {output}. Each has its key in private/.")
    else:
        built = list(packets)
        with transaction.atomic():
            into = find_or_create_study(study)
            added = add_library_cases(study=into, packets=built, by=None)
        held = f" It already had {len(built) - len(added):,}." if len(added) < len(built) else ""
        out.write(f"Added {counted(len(added), 'case')} to “{into.name}”, labelled as not reviewed here.{held}")
    out.write("The library is model-written and model-checked, not expert-reviewed.")
