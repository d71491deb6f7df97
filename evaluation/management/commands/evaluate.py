import argparse
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from civi.alerts import check_alerts
from civi.commands import CiviCommand, positive_integer
from civi.errors import Refused
from civi.jobs.terminal import require_complete
from civi.studies import find_study
from civi.text import clean, counted
from evaluation.agent.settings import MAX_PROMPT, NUMBERS, PAPER, Settings
from evaluation.measures.staleness import stale_warning
from evaluation.models import Run
from evaluation.paper import PAPER_EXTRACTOR, PAPER_MODELS
from evaluation.running.estimate import estimate
from evaluation.running.languages import has_languages, untranslated_warnings
from evaluation.running.notices import reuse_notices, unused_label
from evaluation.running.planning import CONDITIONS, RULES, Plan, start_evaluation
from evaluation.running.queueing import runs_of
from evaluation.running.systems import system_for
from evaluation.running.terminal import add_job_options, diagnosis_lines, limits_in, run_job, score_lines
from evaluation.running.trial import try_plan
from evaluation.subsets import find_subset
from validation.models import Form
from validation.releases.freezing import find_release


def temperature(text: str) -> float | None:
    return None if text.lower() == "none" else float(text)


class Command(CiviCommand):
    help = "Put a release to models. The same command again resumes, and retries what is unscored."

    def add_arguments(self, parser: CommandParser) -> None:
        conditions = [condition.value for condition in (*CONDITIONS, Run.Condition.NATIVE)]
        parser.add_argument("--model", action="extend", nargs="+", metavar="M", help="may be repeated")
        parser.add_argument(
            "--agent", metavar="SPEC", help="your own system: package.module:function, a URL or a mapping file"
        )
        parser.add_argument("--condition", action="extend", nargs="+", choices=conditions, help="default: agentic")
        parser.add_argument("--search", choices=Run.Search.values, default="exa")
        parser.add_argument("--tools", action="extend", nargs="+", choices=["search", "fetch"], help="default: search")
        parser.add_argument("--prompt", dest="prompt_file", type=Path, metavar="FILE", help="a system prompt")
        parser.add_argument("--label", default="", metavar="TEXT", help="another label is another run: a date, say")
        parser.add_argument("--subset", metavar="S", help="a subset’s name, or a number of questions to draw")
        parser.add_argument("--repeat", type=positive_integer, default=1, metavar="K", help="make K runs of each")
        parser.add_argument("--extractor", metavar="M", help=f"a model that reads the letters, or `{RULES}`")
        parser.add_argument(
            "--judge", default="", metavar="MODEL", help="a model that grades replies to open questions"
        )
        parser.add_argument("--form", choices=Form.values, help="only this form of question; default: a run for each")
        parser.add_argument("--preset", choices=["paper"], help="the paper’s settings, models and conditions")
        parser.add_argument("--without", action="extend", nargs="+", metavar="M", help="leave out a preset’s model")
        parser.add_argument("--diagnose", action="store_true", help="go on to ARISE, under the same cap")
        parser.add_argument("--retry-control", action="store_true", help="diagnose, and rerun failures unchanged")
        parser.add_argument("--estimate", action="store_true", help="print the likely cost and time, and stop")
        parser.add_argument("--test-keys", action="store_true", help="try one question, store nothing, and stop")
        add_job_options(parser)

        # Left out unless given, so that the preset's value stands.
        protocol = parser.add_argument_group("protocol", argument_default=argparse.SUPPRESS)
        for name, limit in NUMBERS.items():
            explained = f"{limit.label.lower()} (default: {getattr(Settings, name):,})"
            protocol.add_argument(f"--{name.replace('_', '-')}", type=positive_integer, metavar="N", help=explained)
        protocol.add_argument("--temperature", type=temperature, metavar="T", help="default: 0; `none` sends none")
        protocol.add_argument("--answer-line", dest="ask_answer_line", action=argparse.BooleanOptionalAction)
        protocol.add_argument("--ask-sources", action=argparse.BooleanOptionalAction)
        protocol.add_argument("--translate-prompt", action="store_true", help="word it in each question’s language")
        protocol.add_argument(
            "--localise-search",
            action=argparse.BooleanOptionalAction,
            help="tell the engine each question’s country and language; default: if the release has languages",
        )
        protocol.add_argument("--pin", metavar="PROVIDER", help="the only OpenRouter provider that may serve")

    def handle(self, **options: Any) -> None:
        plan = _plan(options)
        if stale := stale_warning(plan.release):
            self.stderr.write(f"Warning: {stale}")
        if options["estimate"]:
            self._estimate(plan, options["concurrency"])
        if options["test_keys"]:
            self._test_keys(plan)
        if options["estimate"] or options["test_keys"]:
            return
        job, begun = start_evaluation(plan=plan, by=None, **limits_in(options))
        if plan.settings.translate_prompt:
            for warning in untranslated_warnings(plan.release, plan.subset, plan.forms):
                self.stderr.write(f"Warning: {warning}")
        if reused := reuse_notices(begun):
            fresh = f"For fresh answers, give a new label: --label {unused_label(plan.release.study)}"
            repeats = ["A repeat measures stability: the leaderboard and means keep the first."] * (plan.repeats > 1)
            self.stdout.write("\n".join([*reused, *repeats, fresh]))
        progress = run_job(job, leave_out=[] if options["model"] else plan.models)
        runs = runs_of(job)
        left_out = [model for model in plan.models if all(run.model != model for run in runs)]
        diagnosed = job.options.get("diagnose")
        self.stdout.write("\n".join(score_lines(runs) + (diagnosis_lines(runs) if diagnosed else [])))
        check_alerts(plan.release.study)
        only_answers = progress.complete or not job.tasks.exclude(kind="answer").exists()
        require_complete(
            progress, "answers are unscored" if only_answers else "answers are unscored, unread or undiagnosed"
        )
        if unscored := sum(run.size - run.answers.count() for run in runs):
            raise Refused(f"{counted(unscored, 'answer')} went to another job, and may still be unscored.")
        if left_out:
            raise Refused(
                f"The other models are finished, but {', '.join(left_out)} could not be served. "
                f"To run the preset as it now stands, add: --without {' '.join(left_out)}"
            )

    def _estimate(self, plan: Plan, concurrency: int) -> None:
        likely = estimate(plan, concurrency=concurrency)
        lines = [
            f"{counted(likely.answers, 'answer')} to get in {counted(likely.runs, 'run')}; {likely.stored:,} stored",
            f"Cost: {likely.cost_in_words}",
            f"Time: {likely.time_in_words}",
        ]
        if likely.unread:
            lines.insert(1, f"{counted(likely.unread, 'stored reply', 'stored replies')} to read or grade again")
        if likely.unpriced:
            lines.append(f"No price is known for {', '.join(likely.unpriced)}: the cost leaves those calls out.")
        self.stdout.write("\n".join(lines + likely.reused + likely.warnings))

    def _test_keys(self, plan: Plan) -> None:
        outcomes = try_plan(plan)
        for outcome in outcomes:
            self.stdout.write(f"{outcome.service}: {'works' if outcome.works else 'FAILED'}. {outcome.detail}")
        if failed := [outcome.service for outcome in outcomes if not outcome.works]:
            raise Refused(f"The test failed for {', '.join(failed)}.")


def _read_prompt(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            prompt = clean(file.read(2 * MAX_PROMPT)).strip()
    except UnicodeDecodeError:
        raise Refused(f"{path.name} is not UTF-8 text. Save it as that.") from None
    if not prompt:
        raise Refused(f"{path.name} is empty.")
    return prompt


def _plan(options: dict[str, Any]) -> Plan:
    paper = options["preset"] == "paper"
    if not options["model"] and not paper:
        raise Refused("Name a model with --model, or use --preset paper.")
    release = find_release(find_study(options["study"]), options["release"])
    models, without = options["model"] or PAPER_MODELS, options["without"] or []
    if unknown := [model for model in without if model not in models]:
        raise Refused(f"There is no {', '.join(unknown)} to leave out. The models are {', '.join(models)}.")
    given = {field.name: options[field.name] for field in fields(Settings) if field.name in options}
    if options["prompt_file"]:
        given["prompt"] = _read_prompt(options["prompt_file"])
    if options["tools"] and "search" not in options["tools"]:
        raise Refused("The fetch tool goes with search: give --tools search fetch.")
    given["fetch"] = "fetch" in (options["tools"] or [])
    return Plan(
        release=release,
        models=[model for model in models if model not in without],
        conditions=options["condition"] or list(CONDITIONS if paper else CONDITIONS[:1]),
        search=options["search"],
        subset=find_subset(release, options["subset"]) if options["subset"] else None,
        repeats=options["repeat"],
        settings=replace(PAPER if paper else Settings(localise_search=has_languages(release)), **given),
        extractor=options["extractor"] or (PAPER_EXTRACTOR if paper else ""),
        diagnose=options["diagnose"],
        retry_control=options["retry_control"],
        label=options["label"],
        judge=options["judge"],
        form=options["form"] or "",
        agent=system_for(options["agent"]) if options["agent"] is not None else None,
    )
