import argparse
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from civi.commands import CiviCommand, add_release_option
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
        parser.add_argument("--study", metavar="NAME", help="default: the only one that is not the demo, or a new one")
        add_release_option(parser)
        parser.add_argument(
            "--leave-out", action="append", default=[], metavar="NAME", help="a file in a folder or zip not to read"
        )
        parser.add_argument("--validated", action="store_true", help="the questions were validated elsewhere")
        parser.add_argument("--dry-run", action="store_true", help="say what would happen, and change nothing")
        parser.add_argument("--country", default="", help="for files that do not say")
        parser.add_argument("--level", default="", help="federal, state or local, for files that do not say")
        parser.add_argument(
            "--model",
            type=name_and_id,
            action="append",
            metavar="NAME=ID",
            help="the provider’s id for a model that a results workbook names",
        )

    def handle(self, *, files: list[Path], dry_run: bool, **options: Any) -> None:
        batch = import_files(
            paths=files,
            dry_run=dry_run,
            release=options["release"] or "",
            models=dict(options["model"] or []),
            **{name: options[name] for name in ("study", "validated", "country", "level", "leave_out")},
        )
        self.stdout.write(f"{'Would import' if dry_run else 'Imported'} into “{batch.study.name}”:")
        left_out = [f"Left out, as you asked: {name}" for name in options["leave_out"]]
        for line in [*batch.summary(), *left_out, *batch.notes]:
            self.stdout.write(f"  {line}")
