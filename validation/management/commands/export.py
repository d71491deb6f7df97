import signal
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from civi.commands import CiviCommand, add_release_option, add_study_option
from civi.errors import Refused
from civi.files.exporters import Export, exporter_for, exporters
from civi.files.saving import save_file
from civi.studies import find_study
from civi.text import counted
from validation.releases.freezing import find_release, latest_release


class Command(CiviCommand):
    help = "Write part of a study to a file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("kind", metavar="KIND", help=", ".join(exporter.kind for exporter in exporters()))
        parser.add_argument("--output", type=Path, required=True, metavar="PATH", help="its suffix picks the format")
        add_study_option(parser)
        add_release_option(parser)
        parser.add_argument("--all", action="store_true", help="the whole study, not only what is in a release")
        parser.add_argument("--page-text", action="store_true", help="put the publishers’ page text in a bundle")

    def run_from_argv(self, argv: list[str]) -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that being stopped leaves no partial file.
        super().run_from_argv(argv)

    def handle(self, *, kind: str, output: Path, page_text: bool, **options: Any) -> None:
        if options["all"] and options["release"]:
            raise Refused("Give --all or --release, not both.")
        exporter, study = exporter_for(kind), find_study(options["study"])
        latest = None if options["all"] else latest_release(study)
        release = find_release(study, options["release"]) if options["release"] else latest
        ending = output.suffix[1:].lower() if output.suffix and not exporter.write else exporter.formats[0]
        export = Export(exporter, study=study, scope=release, by=None, format=ending, page_text=page_text)
        save_file(export.pieces(), output)
        self.stdout.write(f"Wrote {f'the {kind}' if exporter.write else counted(export.count, 'row')} to {output}")
