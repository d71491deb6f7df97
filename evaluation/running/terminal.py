"""What the `evaluate`, `diagnose` and `rescore` commands share."""

import sys
from collections.abc import Collection, Iterable
from typing import Any

from django.core.management import CommandParser

from civi.commands import add_release_option, add_study_option, dollars, positive_integer
from civi.errors import Refused
from civi.formatting import money, percent
from civi.jobs.control import Limits
from civi.jobs.progress import Progress
from civi.jobs.terminal import run_in_terminal
from civi.models import Job
from civi.text import counted
from evaluation.models import Run
from evaluation.running.notices import search_warnings
from evaluation.running.queueing import CONCURRENCY, diagnosable_failures, go_on_without, runs_of
from evaluation.running.tallies import RunRow, run_rows
from evaluation.running.truncation import truncation_warning


def add_job_options(parser: CommandParser) -> None:
    parser.add_argument(
        "--concurrency", type=positive_integer, default=CONCURRENCY, metavar="N", help="default: %(default)s"
    )
    parser.add_argument(
        "--max-cost", type=dollars, metavar="USD", help="pause at this total, with what was spent before"
    )
    add_study_option(parser)
    add_release_option(parser)


def limits_in(options: dict[str, Any]) -> Limits:
    return Limits(concurrency=options["concurrency"], max_cost=options["max_cost"], foreground=True)


def runs_named(runs: Iterable[Run], models: list[str] | None, *, kind: str) -> list[Run]:
    runs = list(runs)
    known = dict.fromkeys(run.model for run in runs)
    if unknown := [model for model in models or [] if model not in known]:
        others = f" It has {kind}s of {', '.join(known)}." if known else ""
        raise Refused(f"The release has no {kind} of {', '.join(unknown)}.{others}")
    return [run for run in runs if not models or run.model in models]


def run_job(job: Job, *, leave_out: Collection[str] = ()) -> Progress:
    """Run a job in the foreground.

    If one of the models in `leave_out` stops the job, it goes on without that model while it has others.
    """
    progress = run_in_terminal(job)
    while job.subject in leave_out and {run.model for run in runs_of(job)} > {job.subject}:
        print(f"Going on without {job.subject}. {job.message}", file=sys.stderr)
        go_on_without(job=job, model=job.subject, by=None)
        job.refresh_from_db()
        progress = run_in_terminal(job)
    if job.subject and any(run.wanted_extractor == job.subject for run in runs_of(job)):
        job.message += (
            f" {job.subject} is the extractor: replace it with `--extractor MODEL`, or `--extractor rules`, "
            "given to `civi evaluate` or `civi rescore`."
        )
    if job.subject and any((run.next_judge or run.judge) == job.subject for run in runs_of(job)):
        job.message += f" {job.subject} is the judge. The replies are kept: name another with `--judge MODEL`."
    if job.unpriced_calls:
        unseen = f"The cost of {counted(job.unpriced_calls, 'call')} is unknown: the provider did not report it."
        if job.max_cost is not None:
            unseen += " The spending cap cannot see those calls."
        print(f"{unseen} Other calls cost {money(job.spent)}." if job.spent else unseen, file=sys.stderr)
    for warning in filter(None, map(truncation_warning, runs_of(job))):
        print(warning, file=sys.stderr)
    answered = runs_of(job) if job.kind == "answer" else []
    for warning in dict.fromkeys(warning for run in answered for warning in search_warnings(run)):
        print(f"Warning: {warning}", file=sys.stderr)
    return progress


def score_lines(runs: Iterable[Run]) -> list[str]:
    return [_score_line(row) for row in _rows(runs)]


def diagnosis_lines(runs: Iterable[Run]) -> list[str]:
    lines = []
    for row in _rows(runs):
        if row.run.may_search:
            line = f"{row.run.title}: {row.diagnosed:,} of {counted(row.wrong, 'failure')} diagnosed"
            if sourceless := row.wrong - row.diagnosed - diagnosable_failures(row.run).count():
                line += f"; {sourceless:,} cannot be without a snapshot that holds their quotes (see `civi snapshot`)"
            lines.append(line)
    return lines


def _rows(runs: Iterable[Run]) -> list[RunRow]:
    return run_rows(Run.objects.filter(pk__in=[run.pk for run in runs]).order_by("pk"))


def _score_line(row: RunRow) -> str:
    parts = [f"{row.right:,} of {row.scored:,} right ({percent(row.accuracy)})", f"{row.unscored:,} unscored"]
    if row.truncated:
        parts.append(f"{row.truncated:,} cut off at the token limit")
    if row.no_selection:
        parts.append(f"{row.no_selection:,} with no selection")
    if row.abstained:
        parts.append(f"{row.abstained:,} unread by the rules and so wrong")
    if row.run.wanted_extractor:
        parts.append(f"read by {row.run.reader}")
    if row.agreement:
        parts.insert(1, f"{row.incomplete:,} incomplete, {row.wrong_claim:,} wrong, {row.declined:,} declined")
    return f"{row.run.title}: {', '.join(parts)}" + (f". {row.agreement}" if row.agreement else "")
