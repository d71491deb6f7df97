import json
from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.core.management.base import OutputWrapper

from casework.models import Case
from casework.packets.releases import find_case_release, latest_case_release
from casework.results.actions import find_scope
from casework.results.report import NO_RELEASE, full_report, html_report, kinds_to_report, text_report
from casework.results.selection import select
from civi.commands import add_release_option, add_study_option
from civi.errors import Refused
from civi.files.saving import save_file
from civi.studies import find_study

HELP = "Print the results of the runs on a release of cases."


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument("--format", choices=["text", "json", "html"], default="text")
    parser.add_argument("--scope", metavar="NAME", help="only the cases in this named scope")
    parser.add_argument("--kind", choices=Case.Kind.values, help="default: each kind, on its own")
    parser.add_argument("--output", type=Path, metavar="PATH", help="default: standard output")
    add_study_option(parser)
    add_release_option(parser)


def run(out: OutputWrapper, *, format: str, kind: str | None, output: Path | None, **options: Any) -> None:
    study = find_study(options["study"])
    release = find_case_release(study, options["release"]) if options["release"] else latest_case_release(study)
    scope = find_scope(study, options["scope"])
    selection = select(release, scope=scope, in_full=True) if release else None
    kinds = kinds_to_report(selection, kind)
    if format == "json":
        report = json.dumps(full_report(study, selection, kinds), indent=2, allow_nan=False)
    elif format == "text":
        report = text_report(selection, kinds) if selection else NO_RELEASE
    elif selection:
        report = html_report(selection, kinds).text
    else:
        raise Refused(NO_RELEASE)
    if output:
        save_file([f"{report}\n".encode()], output)
    out.write(f"Wrote the report to {output}" if output else report)
