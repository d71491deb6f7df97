from typing import Any

from django.core.management import CommandParser
from django.core.management.base import OutputWrapper

from casework.grading.regrading import changes_of, plan_regrade, start_regrade
from casework.grading.terminal import require_verdicts
from casework.models import Submission
from civi.commands import add_study_option, positive_integer
from civi.files.problems import listed
from civi.jobs.terminal import require_complete, run_in_terminal
from civi.studies import find_study
from civi.text import counted

HELP = "Grade stored submissions again with corrected checks, and show what changed. Earlier grades are kept."


def add_arguments(parser: CommandParser) -> None:
    add_study_option(parser)
    parser.add_argument(
        "--grading-seconds", type=positive_integer, metavar="N", help="the time limit (default: each run’s own)"
    )


def run(out: OutputWrapper, *, study: str | None, grading_seconds: int | None, **_: Any) -> None:
    found = find_study(study)
    if changed := plan_regrade(found).changed_offices:
        out.write(f"A later revision has other files or another schema, so its key is not used: {listed(changed)}.")
    job = start_regrade(study=found, by=None, seconds=grading_seconds, foreground=True)
    if job is None:
        out.write("Every grade is up to date. Nothing changed.")
        return
    progress = run_in_terminal(job)
    changes = [change for change in changes_of(job) if change.differs]
    out.write(f"Regraded {counted(progress.done, 'submission')}; {len(changes):,} changed.")
    for change in changes:
        what = "; ".join([" → ".join(change.statuses), *change.checks])
        out.write(f"  {change.after.submission.case}, {change.who}: {what}")
    require_complete(progress, "submissions are not regraded")
    require_verdicts(Submission.objects.filter(case__study=found))
