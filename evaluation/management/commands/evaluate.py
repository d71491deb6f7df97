from typing import Any

from django.core.management import CommandParser

from civi.commands import CiviCommand, add_release_option, add_study_option, dollars, positive_integer
from civi.errors import Refused
from civi.jobs.terminal import require_complete, run_in_terminal
from civi.statistics.proportions import share
from civi.studies import find_study
from civi.templatetags.figures import percent
from evaluation.agent.settings import PAPER, Settings
from evaluation.models import Run
from evaluation.running.planning import CONDITIONS, PAPER_EXTRACTOR, PAPER_MODELS, Plan, start_evaluation
from evaluation.subsets import find_subset
from validation.releases.freezing import find_release


class Command(CiviCommand):
    help = "Put a release to models. The same command again resumes, and retries what is unscored."

    def add_arguments(self, parser: CommandParser) -> None:
        conditions = [condition.value for condition in CONDITIONS]
        parser.add_argument("--model", action="extend", nargs="+", metavar="M", help="may be repeated")
        parser.add_argument("--condition", action="extend", nargs="+", choices=conditions, help="default: agentic")
        parser.add_argument("--search", choices=Run.Search.values, default="exa")
        parser.add_argument("--subset", metavar="S", help="a subset's name, or a number of questions to draw")
        parser.add_argument("--repeat", type=positive_integer, default=1, metavar="K", help="make K runs of each")
        parser.add_argument("--concurrency", type=positive_integer, default=16, metavar="N")
        parser.add_argument("--extractor", metavar="M", help="a model that reads the letters from each reply")
        parser.add_argument("--max-cost", type=dollars, metavar="USD")
        parser.add_argument("--preset", choices=["paper"], help="the paper's settings, models and conditions")
        add_study_option(parser)
        add_release_option(parser)

    def handle(self, **options: Any) -> None:
        paper = options["preset"] == "paper"
        if not options["model"] and not paper:
            raise Refused("Name a model with --model, or use --preset paper.")
        release = find_release(find_study(options["study"]), options["release"])
        plan = Plan(
            release=release,
            models=options["model"] or PAPER_MODELS,
            conditions=options["condition"] or list(CONDITIONS if paper else CONDITIONS[:1]),
            search=options["search"],
            subset=find_subset(release, options["subset"]) if options["subset"] else None,
            repeats=options["repeat"],
            settings=PAPER if paper else Settings(),
            extractor=options["extractor"] or (PAPER_EXTRACTOR if paper else ""),
        )
        job, runs = start_evaluation(
            plan=plan, by=None, concurrency=options["concurrency"], max_cost=options["max_cost"], foreground=True
        )
        progress = run_in_terminal(job)
        for run in runs:
            scored, correct = run.answers.count(), run.answers.filter(correct=True).count()
            self.stdout.write(
                f"{run}: {correct:,} of {scored:,} right ({percent(share(correct, scored))}), "
                f"{run.size - scored:,} unscored"
            )
        require_complete(progress, "answers are unscored")
