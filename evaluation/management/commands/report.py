import json
from typing import Any

from django.core.management import CommandParser

from civi.commands import CiviCommand, add_release_option, add_study_option
from civi.studies import find_study
from evaluation.measures.staleness import stale_warning
from evaluation.results.report import build_report, text_report
from validation.releases.freezing import find_release, latest_release


class Command(CiviCommand):
    help = "Print the study’s results."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--format", choices=["text", "json"], default="text")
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
            self.stdout.write(json.dumps(build_report(study, release), indent=2, allow_nan=False))
        else:
            self.stdout.write(text_report(study, release))
