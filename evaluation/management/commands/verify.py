from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from civi import __version__
from civi.commands import CiviCommand
from civi.errors import Refused
from civi.text import counted
from evaluation.files.bundle.verifying import verify_bundle

MOST_SHOWN_PER_FILE = 10


class Command(CiviCommand):
    help = "Check a bundle’s hashes, and work out its figures again from its traces."
    upgrades_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("bundle", type=Path, metavar="BUNDLE")

    def handle(self, *, bundle: Path, **options: Any) -> None:
        result = verify_bundle(bundle)
        if not result.findings:
            self.stdout.write(
                f"{bundle.name} verifies: {counted(result.files, 'file')} match their hashes, "
                f"{counted(result.answers, 'answer')} their traces, and {counted(result.figures, 'figure')} "
                f"the answers.\nFingerprint, to compare with the one its authors published: {result.fingerprint}"
            )
            if result.overruled:
                replies = counted(result.overruled, "reply is", "replies are")
                self.stdout.write(f"{replies} scored as an extractor or a researcher read them, not as the rules do.")
            return
        by_file: dict[str, list[str]] = {}
        for finding in result.findings:
            by_file.setdefault(finding.split()[0].rstrip(",:"), []).append(finding)
        lines = [f"{bundle.name} does not verify."]
        for name, findings in by_file.items():
            lines += findings[:MOST_SHOWN_PER_FILE]
            if more := findings[MOST_SHOWN_PER_FILE:]:
                lines.append(f"{name}: and {len(more):,} more.")
        if result.made_with not in ("", __version__):
            lines.append(f"It was made by CIVI {result.made_with}, whose rules may differ. Try that version.")
        raise Refused("\n  ".join(lines))
