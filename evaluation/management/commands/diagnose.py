from typing import Any

from django.core.management import CommandParser

from civi.commands import CiviCommand, add_release_option, add_study_option, dollars, positive_integer
from civi.errors import Refused
from civi.jobs.terminal import require_complete, run_in_terminal
from civi.studies import find_study
from evaluation.running.diagnosing import agentic_runs, start_diagnosis
from validation.releases.freezing import find_release


class Command(CiviCommand):
    help = "Sort the agentic runs' failures with ARISE."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--model", action="append", metavar="M", help="default: every model")
        parser.add_argument("--concurrency", type=positive_integer, default=16, metavar="N")
        parser.add_argument("--max-cost", type=dollars, metavar="USD")
        add_study_option(parser)
        add_release_option(parser)

    def handle(self, *, model: list[str] | None, concurrency: int, max_cost: float | None, **options: Any) -> None:
        release = find_release(find_study(options["study"]), options["release"])
        runs = [run for run in agentic_runs(release) if not model or run.model in model]
        if unknown := set(model or []) - {run.model for run in runs}:
            raise Refused(f"Release {release.name} has no agentic run of {', '.join(sorted(unknown))}.")
        job = start_diagnosis(runs=runs, by=None, concurrency=concurrency, max_cost=max_cost, foreground=True)
        progress = run_in_terminal(job)
        for run in runs:
            failures = run.answers.filter(correct=False)
            self.stdout.write(
                f"{run.model}: {failures.exclude(diagnosis=None).count():,} of {failures.count():,} diagnosed"
            )
        require_complete(progress, "failures are undiagnosed")
