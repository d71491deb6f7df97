from typing import Any

from django.core.management import CommandParser

from civi.commands import CiviCommand, add_study_option
from civi.jobs.terminal import require_complete, run_in_terminal
from civi.studies import find_study
from civi.text import counted
from curation.changes import changed_by
from curation.fetching import start_fetching
from curation.models import Page
from curation.snapshots import notes_after_fetching


class Command(CiviCommand):
    help = "Fetch the pages that have no snapshot."

    def add_arguments(self, parser: CommandParser) -> None:
        add_study_option(parser)
        parser.add_argument("--refresh", action="store_true", help="fetch the others again too")

    def handle(self, *, refresh: bool, **options: Any) -> None:
        study = find_study(options["study"])
        pages = study.pages.exclude(status=Page.Status.REJECTED).order_by("pk")
        wanted = set((pages if refresh else pages.filter(snapshot=None)).values_list("pk", flat=True))
        if not wanted:
            self.stdout.write("Every page has a snapshot.")
            return
        job = start_fetching(study=study, page_ids=sorted(wanted), by=None, foreground=True)
        progress = run_in_terminal(job)
        self.stdout.write(f"Fetched {progress.done:,} of {counted(progress.total, 'page')}.")
        for page in pages.exclude(problem=""):
            if page.pk in wanted:
                self.stdout.write(f"  {page.url}: {page.problem_detail}")
        for page in changed_by(job):
            self.stdout.write(f"  {page.url}: The text has changed.")
        for note in (note for notes in notes_after_fetching for note in notes(study)):
            self.stdout.write(note)
        require_complete(progress, "pages could not be fetched")
