from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from civi.commands import CiviCommand, add_release_option, add_study_option
from civi.files.exporting import EXPORTERS, Export, exporter_for, release_named
from civi.studies import find_study
from civi.text import counted


class Command(CiviCommand):
    help = "Write part of a study to a file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("kind", metavar="KIND", help=", ".join(exporter.kind for exporter in EXPORTERS))
        parser.add_argument("--output", type=Path, required=True, metavar="PATH", help="its suffix picks the format")
        add_study_option(parser)
        add_release_option(parser)

    def handle(self, *, kind: str, output: Path, **options: Any) -> None:
        exporter, study = exporter_for(kind), find_study(options["study"])
        release = release_named(study, options["release"])
        export = Export(exporter, study=study, release=release, by=None, format=output.suffix[1:].lower())
        with output.open("wb") as file:
            file.writelines(export)
        self.stdout.write(f"Wrote {counted(export.count, 'row')} to {output}")
