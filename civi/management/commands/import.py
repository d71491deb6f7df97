from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from civi.commands import CiviCommand, add_study_option
from civi.files.importing import import_files


class Command(CiviCommand):
    help = "Import files of any known format, all or nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        add_study_option(parser)
        parser.add_argument("--validated", action="store_true", help="the questions were validated elsewhere")
        parser.add_argument("--dry-run", action="store_true", help="say what would happen, and change nothing")

    def handle(self, *, files: list[Path], study: str | None, validated: bool, dry_run: bool, **options: Any) -> None:
        batch = import_files(paths=files, study=study, validated=validated, dry_run=dry_run)
        self.stdout.write(f"{'Would import' if dry_run else 'Imported'} into “{batch.study.name}”:")
        for line in [*batch.summary(), *batch.notes]:
            self.stdout.write(f"  {line}")
