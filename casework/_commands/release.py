from typing import Any

from django.core.management import CommandParser
from django.core.management.base import OutputWrapper

from casework.packets.releases import freeze_case_release, select_for_release
from casework.packets.soundness import soundness_warnings
from civi.commands import add_study_option
from civi.studies import find_study
from civi.text import counted

HELP = "Freeze the latest revision of every accepted case as a release."


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument("name", metavar="NAME")
    add_study_option(parser)


def run(out: OutputWrapper, *, name: str, study: str | None, **_: Any) -> None:
    release = freeze_case_release(study=find_study(study), name=name, by=None)
    out.write(f"Froze release {release.name} with {counted(release.size, 'case')} ({release.content_hash[:12]}).")
    reviewed = release.items.filter(reviewed_here=True).count()
    out.write(f"Accepted by two validators here: {reviewed:,}. Not reviewed here: {release.size - reviewed:,}.")
    if keyless := release.cases.filter(key=None).count():
        out.write(f"Work on {counted(keyless, 'case')} without a key will be saved as unscored.")
    selection = select_for_release(release.study)
    for line in selection.explanations():
        out.write(line)
    for warning in soundness_warnings(release.study, selection.taken):
        out.write(f"Warning: {warning}")
