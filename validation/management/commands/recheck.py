from typing import Any

from django.core.management import CommandParser

from civi.alerts import check_alerts
from civi.commands import CiviCommand, add_study_option
from civi.jobs.terminal import require_complete, run_in_terminal
from civi.studies import find_study
from civi.text import counted
from curation.changes import changed_by
from validation.drift import stale_questions
from validation.releases.rechecking import start_recheck, unreachable_pages


class Command(CiviCommand):
    help = "Fetch the questions’ pages again, and mark the questions whose quotes have left them."

    def add_arguments(self, parser: CommandParser) -> None:
        add_study_option(parser)

    def handle(self, **options: Any) -> None:
        study = find_study(options["study"])
        job = start_recheck(study=study, by=None, foreground=True)
        progress = run_in_terminal(job)
        self.stdout.write(f"Checked {progress.done:,} of {counted(progress.total, 'source')}.")
        stale = stale_questions(study).order_by("page", "pk").values_list("code", "page__url")
        unreachable = unreachable_pages(study).order_by("pk").values_list("url", "problem_detail")
        for heading, rows in [("Stale questions", stale), ("Could not check", unreachable)]:
            self.stdout.write(f"{heading}: {len(rows):,}")
            for name, detail in rows:
                self.stdout.write(f"  {name}: {detail}")
        for page in changed_by(job):
            self.stdout.write(f"The text has changed: {page.url}")
        check_alerts(study)
        require_complete(progress, "sources could not be checked")
