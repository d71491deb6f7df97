from typing import Any

from civi.commands import CiviCommand
from civi.jobs.terminal import require_complete, run_in_terminal
from evaluation.demo.loading import load_demo


class Command(CiviCommand):
    help = "Load the demo study and run the built-in agents on it."

    def handle(self, **options: Any) -> None:
        study = load_demo(
            by=None,
            run=lambda job: require_complete(run_in_terminal(job), "answers are missing"),
            warn=self.stdout.write,
        )
        self.stdout.write(
            f"“{study.name}” is ready. Its places, pages, questions, cases and verdicts are made up.\n"
            "Open it with `civi serve`, or print its results with `civi report`."
        )
