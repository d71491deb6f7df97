from typing import Any

from django.core.management import CommandParser
from django.db.models import Count

from civi.commands import CiviCommand, add_study_option, dollars, positive_integer
from civi.jobs.terminal import require_complete, run_in_terminal
from civi.studies import find_study
from validation.generation.generating import pages_without_questions, start_generating
from validation.models import Question


class Command(CiviCommand):
    help = "Write questions for the selected pages that have none."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--model", required=True)
        add_study_option(parser)
        parser.add_argument("--concurrency", type=positive_integer, default=8, metavar="N")
        parser.add_argument("--max-cost", type=dollars, metavar="USD")

    def handle(self, *, model: str, concurrency: int, max_cost: float | None, **options: Any) -> None:
        study = find_study(options["study"])
        pages = pages_without_questions(study)
        if not pages.exists():
            self.stdout.write("No selected page with a snapshot is waiting for questions.")
            return
        job = start_generating(
            study=study, pages=pages, model=model, by=None, concurrency=concurrency, max_cost=max_cost, foreground=True
        )
        progress = run_in_terminal(job)
        written = study.questions.filter(generation__snapshot__in=job.tasks.values("item"))
        counts = dict(written.values_list("dropped").annotate(Count("pk")))
        self.stdout.write(f"Pages: {progress.done:,}\nQuestions written: {sum(counts.values()):,}")
        for reason, label in [*Question.Dropped.choices, ("", "Kept for validation")]:
            self.stdout.write(f"  {label}: {counts.get(reason, 0):,}")
        require_complete(progress, "pages have no questions yet")
