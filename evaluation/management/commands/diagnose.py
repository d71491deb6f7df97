from typing import Any

from django.core.management import CommandParser

from civi.commands import CiviCommand
from civi.errors import Refused
from civi.jobs.terminal import require_complete
from civi.studies import find_study
from evaluation.models import Run
from evaluation.running.diagnosing import agentic_runs, start_diagnosis, why_undiagnosable
from evaluation.running.identity import checked_label
from evaluation.running.queueing import diagnosable_failures
from evaluation.running.systems import system_for
from evaluation.running.terminal import add_job_options, diagnosis_lines, limits_in, run_job, runs_named
from validation.releases.freezing import find_release


class Command(CiviCommand):
    help = "Sort the agentic runs’ failures with ARISE."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--model", action="extend", nargs="+", metavar="M", help="default: every model")
        parser.add_argument("--retry-control", action="store_true", help="also rerun the failures unchanged")
        parser.add_argument("--label", metavar="TEXT", help="default: every label")
        imported = parser.add_mutually_exclusive_group()
        imported.add_argument("--as", dest="as_model", default="", metavar="M", help="the model behind an imported run")
        imported.add_argument("--agent", metavar="SPEC", help="the system behind an imported run")
        add_job_options(parser)

    def handle(self, **options: Any) -> None:
        release = find_release(find_study(options["study"]), options["release"])
        runs = runs_named(agentic_runs(release), options["model"], kind="agentic run")
        if (label := options["label"]) is not None:
            runs = [run for run in runs if run.label == checked_label(label)]
            if not runs:
                raise Refused(f"None of those runs has the label “{label}”.")
        agent, as_model = options["agent"] and system_for(options["agent"]), options["as_model"].strip()
        if agent or as_model:
            runs = [run for run in runs if run.imported] or runs
        elif not options["model"]:
            runs = self._diagnosable(runs)
        job = start_diagnosis(
            runs=runs,
            by=None,
            retry_control=options["retry_control"],
            as_model=as_model,
            agent=agent,
            **limits_in(options),
        )
        progress = run_job(job)
        self.stdout.write("\n".join(diagnosis_lines(runs)))
        require_complete(progress, "failures are undiagnosed")

    def _diagnosable(self, runs: list[Run]) -> list[Run]:
        """One run that nobody can be asked about does not hold up the others."""
        reasons = {run: why for run in runs if diagnosable_failures(run).exists() and (why := why_undiagnosable(run))}
        if len(reasons) == len(runs):
            return runs
        for run, why in reasons.items():
            self.stdout.write(f"{run.title} is left undiagnosed: {why}.")
        return [run for run in runs if run not in reasons]
