from typing import Any

from django.core.management import CommandParser
from django.core.management.base import OutputWrapper

from casework.analysis.tasks.making import DEFAULT_SEED
from casework.analysis.tasks.sampling import draw_sample
from civi.commands import add_study_option
from civi.studies import find_study
from civi.text import clean

HELP = "Draw the tasks that validators review, and label the others as not reviewed here."


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument("size", type=int, metavar="N", help="how many contracts, each with all its framings")
    parser.add_argument("--seed", default=DEFAULT_SEED, metavar="S", help="any text")
    add_study_option(parser)


def run(out: OutputWrapper, *, size: int, seed: str, study: str | None, **_: Any) -> None:
    out.write(f"{draw_sample(study=find_study(study), size=size, seed=clean(seed).strip(), by=None)}.")
