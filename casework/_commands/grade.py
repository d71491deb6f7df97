from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.core.management.base import OutputWrapper

from casework.grading.grades import latest_grades
from casework.grading.importing import import_submissions, status_counts
from casework.grading.terminal import require_verdicts
from casework.models import Case, Grade
from casework.packets.releases import find_case_release
from civi.commands import add_release_option, add_study_option, positive_integer
from civi.jobs.terminal import require_complete, run_in_terminal
from civi.studies import find_study

HELP = "Grade submissions that were made elsewhere. A released case that the file lacks is incomplete."


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="JSON Lines of id, submission and optionally files (a folder)"
    )
    parser.add_argument("--model", required=True, metavar="NAME", help="what made them")
    parser.add_argument("--kind", choices=Case.Kind.values, default="", help="only the release’s cases of this kind")
    parser.add_argument("--repeat", type=positive_integer, default=1, metavar="K", help="which repeat this file is")
    add_study_option(parser)
    add_release_option(parser)


def run(
    out: OutputWrapper, *, file: Path, model: str, kind: str, repeat: int, study: str, release: str, **_: Any
) -> None:
    on = find_case_release(find_study(study), release)
    imported = import_submissions(
        release=on, path=file, model=model, kind=kind, repeat=repeat, by=None, foreground=True
    )
    if imported.job:
        require_complete(run_in_terminal(imported.job), "submissions are not graded")
    if not imported.is_new:
        out.write("These submissions were already stored.")
    counts = status_counts(imported.runs)
    for one in imported.runs:
        out.write(f"{one.model} on release {on}, {one.kind} cases: {counts[one.pk]}.")
    malformed = latest_grades(imported.submissions()).filter(status=Grade.Status.FAILED).exclude(problem="")
    for code, problem in malformed.order_by("pk").values_list("submission__case__code", "problem"):
        out.write(f"  {code} is malformed. {problem.splitlines()[0]}")
    require_verdicts(imported.submissions())
