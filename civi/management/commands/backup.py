from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from civi.backups import back_up
from civi.commands import CiviCommand


class Command(CiviCommand):
    help = "Write every study and account to one file. The app may be in use."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, metavar="PATH")

    def handle(self, *, path: Path, **options: Any) -> None:
        back_up(path)
        self.stdout.write(f"Wrote {path} ({path.stat().st_size / 1e6:,.1f} MB).")
