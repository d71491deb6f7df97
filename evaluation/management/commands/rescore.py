from typing import Any

from django.core.management import CommandParser
from django.db.models import Q

from civi.commands import CiviCommand
from civi.errors import Refused
from civi.jobs.terminal import require_complete
from civi.studies import find_study
from evaluation.running.planning import RULES, start_grading, start_reading
from evaluation.running.queueing import runs_of
from evaluation.running.rescoring import rescore
from evaluation.running.terminal import add_job_options, limits_in, run_job, runs_named, score_lines
from validation.models import Form
from validation.releases.freezing import find_release


class Command(CiviCommand):
    help = "Read the stored replies again and score them anew. No question is asked again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--model", action="extend", nargs="+", metavar="M", help="default: every model")
        parser.add_argument("--extractor", metavar="M", help=f"change the reader to this model, or to `{RULES}`")
        parser.add_argument("--judge", metavar="MODEL", help="have this model grade the replies to open questions")
        add_job_options(parser)

    def handle(self, **options: Any) -> None:
        release = find_release(find_study(options["study"]), options["release"])
        judge = options["judge"]
        wanted = Q(imported=False) if judge is None else Q(imported=False) | Q(form=Form.OPEN)
        runs = runs_named(release.runs.filter(wanted, parent=None).order_by("pk"), options["model"], kind="run")
        if not runs:
            raise Refused(
                f"Release {release.name} has no run to rescore. Imported runs keep their own letters, "
                "and their replies to open questions need --judge MODEL."
            )
        for run in (run for run in runs if not run.is_open):
            self.stderr.write(f"{run.title}: {rescore(run=run, by=None)} under today’s rules")
        job = options["extractor"] and start_reading(
            runs=[run for run in runs if not run.imported],
            extractor=options["extractor"],
            by=None,
            **limits_in(options),
        )
        progress = job and run_job(job)
        grading = judge is not None and start_grading(runs=runs, judge=judge.strip(), by=None, **limits_in(options))
        graded = grading and run_job(grading)
        self.stdout.write("\n".join(score_lines(runs)))
        if grading and graded:
            changing = any(run.next_judge for run in runs_of(grading))
            require_complete(graded, "replies are ungraded" + ", so the former judge still decides" * changing)
        if progress:
            require_complete(progress, "replies are unread, so the rules still decide")
