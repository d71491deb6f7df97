from typing import Any

from django.core.management import CommandParser

from civi.commands import CiviCommand
from civi.jobs.terminal import require_complete
from civi.studies import find_study
from evaluation.running.diagnosing import agentic_runs, start_diagnosis
from evaluation.running.terminal import add_job_options, diagnosis_lines, limits_in, run_job, runs_named
from validation.releases.freezing import find_release


class Command(CiviCommand):
    help = "Sort the agentic runs’ failures with ARISE."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--model", action="extend", nargs="+", metavar="M", help="default: every model")
        parser.add_argument("--retry-control", action="store_true", help="also rerun the failures unchanged")
        add_job_options(parser)

    def handle(self, **options: Any) -> None:
        release = find_release(find_study(options["study"]), options["release"])
        runs = runs_named(agentic_runs(release), options["model"], kind="agentic run")
        job = start_diagnosis(runs=runs, by=None, retry_control=options["retry_control"], **limits_in(options))
        progress = run_job(job)
        self.stdout.write("\n".join(diagnosis_lines(runs)))
        require_complete(progress, "failures are undiagnosed")
