from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from civi.backups import restore
from civi.commands import CiviCommand
from civi.models import Person, Study
from civi.text import counted


class Command(CiviCommand):
    help = "Load a backup, from either kind of database into either."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, metavar="PATH")
        parser.add_argument("--replace", action="store_true", help="overwrite the studies and accounts that are here")

    def handle(self, *, path: Path, replace: bool, **options: Any) -> None:
        restore(path, replace=replace)
        studies, accounts = Study.objects.count(), Person.objects.count()
        self.stdout.write(f"Restored {counted(studies, 'study', 'studies')} and {counted(accounts, 'account')}.")
