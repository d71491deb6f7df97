from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.core.management.base import OutputWrapper

from casework.analysis.cities.stored import load_bundle
from casework.analysis.tasks.adding import bundles_for_tasks, make_task_set, store_task_set
from casework.analysis.tasks.making import DEFAULT_COUNT, DEFAULT_SEED
from casework.analysis.tasks.records import record_files
from casework.packets.storing import summary_of
from civi.commands import add_study_option
from civi.errors import Refused
from civi.files.saving import save_file
from civi.studies import find_study
from civi.text import clean

HELP = "Make analysis tasks from the study’s city bundles, and store them as cases."


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument("--count", type=int, default=DEFAULT_COUNT, help="how many (default %(default)s)")
    parser.add_argument("--seed", default=DEFAULT_SEED, metavar="S", help="any text; another seed gives other tasks")
    parser.add_argument("--validated", action="store_true", help="label them as not reviewed here, ready to release")
    parser.add_argument("--output", type=Path, metavar="DIR", help="also write the three records here")
    add_study_option(parser)


def run(
    out: OutputWrapper, *, count: int, seed: str, validated: bool, output: Path | None, study: str | None, **_: Any
) -> None:
    if output and output.exists() and not output.is_dir():
        raise Refused(f"{output} is a file. Give the name of a folder.")
    into = find_study(study)
    tasks = make_task_set(list(map(load_bundle, bundles_for_tasks(into))), count=count, seed=clean(seed).strip())
    if output:
        for name, lines in record_files(tasks.packets):
            save_file(lines, output / name)
    added = store_task_set(study=into, tasks=tasks, validated=validated, by=None)
    for line in (f"Made {tasks.summary}.", *tasks.notes, f"{summary_of(added)}."):
        out.write(line)
    if output:
        out.write(f"Wrote the three records to {output}. Only public.jsonl may reach an agent.")
    if any(not one.case.validated_elsewhere and one.outcome != "unchanged" for one in added):
        out.write("They await review. To review only some, run `civi city sample N`.")
