from typing import Any

from django.core.management import CommandParser
from django.db.models import Max

from civi.commands import CiviCommand, add_study_option, dollars, positive_integer
from civi.errors import Refused
from civi.formatting import money
from civi.jobs.terminal import require_complete, run_in_terminal
from civi.studies import find_study
from civi.text import counted
from validation.generation._truncation import truncation_warning
from validation.generation.funnel import funnel
from validation.generation.generating import MAX_ATTEMPTS
from validation.generation.planning import Plan, start_generating
from validation.models import Form, Question


class Command(CiviCommand):
    help = "Write questions for the selected pages that have none of that form."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--model", required=True)
        parser.add_argument(
            "--form",
            choices=Form.values,
            default=Form.CHOICE,
            help="multiple choice (default), or open with a reference answer",
        )
        add_study_option(parser)
        parser.add_argument("--concurrency", type=positive_integer, default=8, metavar="N")
        parser.add_argument("--max-cost", type=dollars, metavar="USD")
        parser.add_argument("--retry", action="store_true", help="also the pages whose attempts all left nothing")
        parser.add_argument("--estimate", action="store_true", help="print the cost estimate and stop")

    def handle(self, *, model: str, retry: bool, estimate: bool, **options: Any) -> None:
        plan = Plan(find_study(options["study"]), model.strip(), retry=retry, form=options["form"])
        plan.check_model()
        if missing := plan.without_text().count():
            self.stdout.write(f"Left out: {counted(missing, 'selected page')} without text. Run `civi snapshot`.")
        if not plan.pages().exists():
            self.stdout.write("No selected page with a snapshot is waiting for questions.")
        else:
            cost = plan.estimate()
            amounts = f"{money(cost.likely)}; at worst {money(cost.at_worst)}"
            (self.stdout if estimate else self.stderr).write(f"Estimate for {counted(cost.pages, 'page')}: {amounts}.")
            if not estimate:
                self._generate(plan, options["concurrency"], options["max_cost"])
        if not estimate and (fruitless := plan.fruitless().order_by("pk").values_list("url", flat=True)):
            self.stdout.write("Pages that gave no question:\n  " + "\n  ".join(fruitless))
            raise Refused(
                f"{counted(len(fruitless), 'page')} gave no usable question in {MAX_ATTEMPTS} attempts. "
                "To try again, add --retry, choose another model or edit the prompt."
            )

    def _generate(self, plan: Plan, concurrency: int, max_cost: float | None) -> None:
        before = plan.study.questions.aggregate(last=Max("pk"))["last"] or 0
        job = start_generating(plan=plan, by=None, concurrency=concurrency, max_cost=max_cost, foreground=True)
        progress = run_in_terminal(job)
        written, *steps = funnel(plan.study.questions.filter(pk__gt=before, origin=Question.Origin.GENERATED))
        self.stdout.write(f"Pages: {progress.done:,} of {progress.total:,}\nQuestions written: {written.total:,}")
        for step in steps:
            if step.standing in [*Question.Dropped.values, "awaiting"]:
                self.stdout.write(f"  {step.label}: {step.total:,}")
        if warning := truncation_warning(plan.study):
            self.stdout.write(f"Warning: {warning}")
        # Running the same command again is no cure for a page that has had its attempts.
        if job.tasks.exclude(state="done").exclude(item__in=plan.fruitless().values("pk")).exists():
            require_complete(progress, "pages have no questions yet")
