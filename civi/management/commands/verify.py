import re
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from civi.bundles.verifying import Verification, verify_bundle
from civi.commands import CiviCommand
from civi.errors import Refused
from civi.grouping import grouped
from civi.text import counted

MOST_SHOWN_PER_FILE = 10


class Command(CiviCommand):
    help = "Check a bundle’s hashes, and work out its figures again from its evidence."
    upgrades_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("bundle", type=Path, metavar="BUNDLE")

    def handle(self, *, bundle: Path, **options: Any) -> None:
        result = verify_bundle(bundle)
        if result.findings:
            raise Refused("\n  ".join([f"{bundle.name} does not verify.", *_faults(result)]))
        *first, last = [f"{counted(result.files, 'file')} match their hashes", *result.checked()]
        self.stdout.write(f"{bundle.name} verifies: {', '.join([*first, f'and {last}']) if first else last}.")
        self.stdout.write(f"Fingerprint, to compare with the one its authors published: {result.fingerprint}")
        for note in result.notes():
            self.stdout.write(note)
        if result.corrections:
            self.stdout.write("\nIt is true to the rules of its time. These differences come from later corrections.")
        for correction, differences in result.corrections.items():
            self.stdout.write("\n  ".join([f"\n{correction}", *_first_of_each_file(differences)]))


def _faults(result: Verification) -> list[str]:
    lines = _first_of_each_file(result.findings)
    if result.later_rules:
        rules = ", ".join(result.later_rules)
        lines.append(f"It was made by CIVI {result.made_with}, whose rules differ ({rules}). Try that version.")
    return lines


def _first_of_each_file(lines: list[str]) -> list[str]:
    """A folder counts as one file."""
    shown = []
    for name, own in grouped(lines, lambda line: re.split("[ ,:/]", line)[0]).items():
        shown += own[:MOST_SHOWN_PER_FILE]
        if more := own[MOST_SHOWN_PER_FILE:]:
            shown.append(f"{name}: and {len(more):,} more.")
    return shown
