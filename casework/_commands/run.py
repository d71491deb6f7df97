from dataclasses import fields
from typing import Any

from django.core.management import CommandParser
from django.core.management.base import OutputWrapper

from casework.grading.grades import latest_grades, needing_grades
from casework.grading.tasks import start_grading
from casework.models import Case, CaseRun, Grade, Submission
from casework.packets.releases import find_case_release
from casework.running.estimate import estimate
from casework.running.planning import CONCURRENCY, Plan, start_runs
from casework.running.settings import EFFORTS, MEMORY_LABELS, RunSettings
from casework.running.tallies import tallies
from civi.commands import add_release_option, add_study_option, dollars, positive_integer
from civi.errors import Refused
from civi.jobs.terminal import run_in_terminal
from civi.models import Job
from civi.studies import find_study
from civi.text import counted

HELP = "Run models on a release’s cases, and grade them. The same command again resumes."


def add_arguments(parser: CommandParser) -> None:
    add, default = parser.add_argument, "default: %(default)s"
    add("--model", action="extend", nargs="+", required=True, metavar="M", help="may be repeated")
    add("--kind", choices=Case.Kind.values, default="", help="default: every kind in the release")
    add("--memory", default="none", choices=MEMORY_LABELS, help=f"the evidence memory, for data analysis; {default}")
    add("--repeat", type=positive_integer, default=1, metavar="K", help="make K runs of each")
    add("--minutes", type=float, default=RunSettings.minutes, help=f"to work on a case; {default}")
    add("--grading-seconds", type=float, default=RunSettings.grading_seconds, metavar="S", help=default)
    add("--reasoning-effort", choices=EFFORTS, default=RunSettings.reasoning_effort, help=default)
    add("--max-steps", type=positive_integer, default=RunSettings.max_steps, metavar="N", help=default)
    add("--max-tokens", type=positive_integer, default=RunSettings.max_tokens, metavar="N", help=default)
    add("--concurrency", type=positive_integer, default=CONCURRENCY, metavar="N", help=default)
    add("--max-cost", type=dollars, metavar="USD", help="pause at this total, with what was spent before")
    add("--estimate", action="store_true", help="print the likely cost and time, and stop")
    add_study_option(parser)
    add_release_option(parser)


def run(out: OutputWrapper, **options: Any) -> None:
    release = find_case_release(find_study(options["study"]), options["release"])
    settings = RunSettings(**{setting.name: options[setting.name] for setting in fields(RunSettings)})
    plan = Plan(release, options["model"], options["kind"], options["memory"], options["repeat"], settings)
    if options["estimate"]:
        likely = estimate(plan, concurrency=options["concurrency"])
        summary = f"{counted(likely.attempts, 'attempt')} in {counted(likely.runs, 'run')}"
        out.write("\n".join([f"{summary}. Cost: {likely.cost}. Time: {likely.time}.", *likely.warnings]))
        return
    limits = {name: options[name] for name in ("concurrency", "max_cost")}
    job, runs = start_runs(plan=plan, by=None, foreground=True, **limits)
    run_in_terminal(job)
    submissions = Submission.objects.filter(attempt__run__in=runs)
    if job.budget is not None and job.spent >= job.budget and (ungraded := needing_grades(submissions)):
        pks = [submission.pk for submission in ungraded]
        run_in_terminal(start_grading(study=release.study, submissions=pks, by=None, foreground=True))
    counts = tallies(runs)
    out.write("\n".join(map(str, counts)))
    if unscored := sum(tally.counts[Grade.Status.UNSCORED] for tally in counts):
        raise Refused(f"{counted(unscored, 'attempt')} unscored. {_cause(job, runs)}")


def _cause(job: Job, runs: list[CaseRun]) -> str:
    fault = job.tasks.exclude(error="").values_list("error", flat=True).last()
    if cause := job.message or fault:
        return f"{cause.rstrip('.')}. Finished work is kept: run the same command again to go on."
    grades = latest_grades(Submission.objects.filter(attempt__run__in=runs)).filter(status=Grade.Status.UNSCORED)
    problem = grades.values_list("submission__case__code", "problem").first()
    return ": ".join(problem) if problem else f"The job was {job.state}."
