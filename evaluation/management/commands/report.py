import json
from typing import Any

from django.core.management import CommandParser

from civi.commands import CiviCommand, add_release_option, add_study_option
from civi.studies import find_study
from civi.templatetags.figures import percent
from evaluation.results.report import build_report
from validation.releases.freezing import find_release, latest_release


class Command(CiviCommand):
    help = "Print the study's results."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--format", choices=["text", "json"], default="text")
        add_study_option(parser)
        add_release_option(parser)

    def handle(self, **options: Any) -> None:
        study = find_study(options["study"])
        release = find_release(study, options["release"]) if options["release"] else latest_release(study)
        report = build_report(study, release)
        if options["format"] == "json":
            self.stdout.write(json.dumps(report, indent=2, allow_nan=False))
            return
        for run in report["runs"]:
            self.stdout.write(f"{run['model']}, {run['condition']}: {percent(run['accuracy'])} of {run['scored']:,}")
