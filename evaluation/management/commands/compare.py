import argparse
import json
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

from django.core.management import CommandError, CommandParser

from civi.commands import CiviCommand, add_study_option
from civi.exhibits.tables import paragraph
from civi.studies import find_study
from evaluation.judging.agreement import judge_note
from evaluation.results.comparing import INCOMPLETE, RunPair, compare_runs, run_name
from validation.models import Form

_FLIPS_SHOWN = 50


def _points(text: str) -> Decimal:
    try:
        return Decimal(text.removesuffix("%"))
    except InvalidOperation:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of points") from None


class Command(CiviCommand):
    help = "Compare two runs on their unchanged questions. Status 1 is a drop, and 2 a comparison that is incomplete."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("a", metavar="A", help="the earlier run: a label or a run number")
        parser.add_argument("b", metavar="B", help="the later run")
        parser.add_argument(
            "--fail-on-drop", type=_points, metavar="POINTS", help="fail if B is more percentage points below A"
        )
        parser.add_argument("--format", choices=["text", "json"], default="text")
        parser.add_argument("--model", default="", metavar="M", help="only this system, where a label has several")
        parser.add_argument("--form", choices=Form.values, help="only this form of question; default: each by itself")
        add_study_option(parser)

    def execute(self, *args: Any, **options: Any) -> Any:
        """Run the command.

        Only a drop has status 1, so that a script can tell it from a mistyped label or an outage.
        """
        self._status = INCOMPLETE
        try:
            return super().execute(*args, **options)
        except CommandError as error:
            if error.returncode == 1:
                error.returncode = self._status
            raise

    def handle(self, *, a: str, b: str, **options: Any) -> None:
        study, limit = find_study(options["study"]), options["fail_on_drop"]
        found = compare_runs(study, a, b, fail_on_drop=limit, model=options["model"], form=options["form"] or "")
        if options["format"] == "json":
            self.stdout.write(json.dumps(found.as_json(), indent=2, allow_nan=False))
        else:
            parts = ["\n".join(_lines(pair)) for pair in found.pairs] + list(map(paragraph, found.notes))
            if limit is not None and not found.status:
                parts.append(f"Passed: B is not more than {limit:g} points below A.")
            self.stdout.write("\n\n".join(parts))
        if found.status:
            self._status = found.status
            raise CommandError(" ".join(found.problems + found.drops))


def _lines(pair: RunPair) -> Iterator[str]:
    a, b = pair.a.run, pair.b.run
    yield from map(paragraph, [f"A: {run_name(a)}", f"B: {run_name(b)}", pair.finding])
    if left_out := a.size - pair.shared:
        yield f"Left out: {left_out:,} of A’s {a.size:,} questions, which have changed or were not put to B."
    if (first := judge_note(a)) != (second := judge_note(b)):
        yield from map(paragraph, [f"A: {first}.", f"B: {second}."])
    elif first:
        yield paragraph(f"{first}.")
    yield from (paragraph(f"Warning: {warning}") for warning in pair.warnings)
    for heading, right in ("Turned wrong", False), ("Turned right", True):
        flips = [flip for flip in pair.flipped if flip["b_correct"] == right]
        yield f"\n{heading}: {len(flips):,}"
        for flip in flips[:_FLIPS_SHOWN]:
            text = paragraph(f"{flip['id']}{' (stale)' * flip['stale']}: {flip['question']}")
            yield "  " + text.replace("\n", "\n    ")
        if len(flips) > _FLIPS_SHOWN:
            yield f"  … and {len(flips) - _FLIPS_SHOWN:,} more, which --format json lists."
