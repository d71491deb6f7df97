from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.core.management.base import OutputWrapper

from casework.files.exports import bundle_export, results_export
from casework.models import CaseRelease
from casework.packets.exporting import cases_to_export, packet_entries
from casework.packets.releases import find_case_release, latest_case_release
from casework.packets.stored import latest_cases
from civi.commands import add_release_option, add_study_option
from civi.errors import Refused
from civi.files.saving import save_file, save_folder
from civi.models import Study
from civi.studies import find_study
from civi.tables.zips import write_zip
from civi.text import counted

HELP = "Write cases to a folder or a file. A public export holds nothing private."


def _save_packets(study: Study, release: CaseRelease | None, output: Path, *, with_keys: bool, **_: Any) -> str:
    if not (cases := cases_to_export(study, release, public=not with_keys)):
        raise Refused("The study has no case yet. Add some with `civi cases add PATH`.")
    entries = packet_entries(cases, with_keys=with_keys)
    if output.suffix.lower() == ".zip":
        save_file(write_zip(entries), output)
    else:
        save_folder(entries, output)
    said = f"Wrote {counted(len(cases), 'packet')}, {'with' if with_keys else 'without'} keys, to {output}"
    if held_back := cases_to_export(study, release).count() - len(cases):
        said += f"\nLeft out, as held back: {counted(held_back, 'case')}."
    if release and (later := latest_cases(study).exclude(releases=release).count()):
        said += f"\nRelease {release.name} lacks the latest revision of {counted(later, 'case')}. Give --all for those."
    return said


def _save_results(study: Study, release: CaseRelease | None, output: Path, **_: Any) -> str:
    export = results_export(release=release, format=output.suffix.lower()[1:] or "jsonl", by=None)
    save_file(export.pieces(), output)
    return f"Wrote {counted(export.count, 'result')} to {output}"


def _save_bundle(study: Study, release: CaseRelease | None, output: Path, *, keys: bool, **_: Any) -> str:
    save_file(bundle_export(release=release, with_keys=keys, by=None).pieces(), output)
    said = f"Wrote the bundle of release {release}, {'with' if keys else 'without'} keys, to {output}"
    return said if keys else f"{said}\nA passing submission in it still shows its case’s answer."


_KINDS: dict[str, Callable[..., str]] = {
    "public": partial(_save_packets, with_keys=False),
    "packets": partial(_save_packets, with_keys=True),
    "results": _save_results,
    "bundle": _save_bundle,
}
"""Each is given the study, the release or None, the output and the other options, and returns what to print."""


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument("kind", choices=list(_KINDS), metavar="KIND", help=", ".join(_KINDS))
    parser.add_argument("--output", type=Path, required=True, metavar="PATH", help="for packets, a folder or a .zip")
    add_study_option(parser)
    add_release_option(parser)
    parser.add_argument("--keys", action="store_true", help="put the keys in a bundle, so that it can be regraded")
    parser.add_argument("--all", action="store_true", help="the latest revision of every case, released or not")


def run(out: OutputWrapper, *, kind: str, output: Path, study: str | None, release: str | None, **options: Any) -> None:
    if options["all"] and release:
        raise Refused("Give --all or --release, not both.")
    if options["keys"] and kind not in ("bundle", "packets"):
        raise Refused(f"--keys is for a bundle. The {kind} export never holds keys.")
    found = find_study(study)
    latest = None if options["all"] else latest_case_release(found)
    out.write(_KINDS[kind](found, find_case_release(found, release) if release else latest, output, **options))
