import argparse
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from civi.commands import CiviCommand, add_study_option
from civi.files.importing import import_files


def name_and_id(text: str) -> tuple[str, str]:
    name, _, model = (part.strip() for part in text.partition("="))
    if not name or not model:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=ID, such as llama=meta-llama/llama-4")
    return name, model


class Command(CiviCommand):
    help = "Import files of any known format, all or nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a file, a folder or a zip")
        add_study_option(parser)
        parser.add_argument("--validated", action="store_true", help="the questions were validated elsewhere")
        parser.add_argument("--dry-run", action="store_true", help="say what would happen, and change nothing")
        parser.add_argument("--country", default="", help="for files that do not say")
        parser.add_argument("--level", default="", help="federal, state or local, for files that do not say")
        parser.add_argument(
            "--model",
            type=name_and_id,
            action="append",
            metavar="NAME=ID",
            help="the provider's id for a model that a results workbook names",
        )

    def handle(self, *, files: list[Path], dry_run: bool, **options: Any) -> None:
        batch = import_files(
            paths=files,
            dry_run=dry_run,
            models=dict(options["model"] or []),
            **{name: options[name] for name in ("study", "validated", "country", "level")},
        )
        self.stdout.write(f"{'Would import' if dry_run else 'Imported'} into “{batch.study.name}”:")
        for line in [*batch.summary(), *batch.notes]:
            self.stdout.write(f"  {line}")
