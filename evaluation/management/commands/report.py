import json
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from civi.commands import CiviCommand, add_release_option, add_study_option
from civi.errors import Refused
from civi.files.saving import save_file
from civi.studies import find_study
from evaluation.measures.staleness import stale_warning
from evaluation.results.report import NO_RELEASE, build_report, html_report, text_report
from evaluation.results.scope import scopes_of
from validation.releases.freezing import find_release, latest_release


class Command(CiviCommand):
    help = "Print the study’s results."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--format", choices=["text", "json", "html"], default="text")
        parser.add_argument("--output", type=Path, metavar="PATH", help="default: standard output")
        add_study_option(parser)
        add_release_option(parser)

    def handle(self, **options: Any) -> None:
        study = find_study(options["study"])
        if study.uses_cases:
            pointer = f"For the results of the cases in “{study.name}”, run `civi cases report`."
            if not study.uses_questions and not study.releases.exists() and options["format"] == "text":
                self.stdout.write(f"This study has no questions. {pointer}")
                return
            self.stderr.write(pointer)
        release = find_release(study, options["release"]) if options["release"] else latest_release(study)
        if release and (stale := stale_warning(release)):
            self.stderr.write(f"Warning: {stale}")
        if options["format"] == "json":
            report = json.dumps(build_report(study, release, checks=True), indent=2, allow_nan=False)
        elif options["format"] == "text":
            report = text_report(study, release)
        elif release:
            report = html_report(scopes_of(release)).text
        else:
            raise Refused(NO_RELEASE)
        if output := options["output"]:
            save_file([f"{report}\n".encode()], output)
        self.stdout.write(f"Wrote the report to {output}" if output else report)
