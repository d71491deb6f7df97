from typing import Any

from django.core.management import CommandParser

from civi.commands import CiviCommand, add_study_option
from civi.studies import find_study
from civi.text import counted
from validation.outcomes import AWAITING, current_questions
from validation.releases.freezing import freeze_release


class Command(CiviCommand):
    help = "Freeze the accepted questions as a release."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME")
        add_study_option(parser)

    def handle(self, *, name: str, **options: Any) -> None:
        study = find_study(options["study"])
        release = freeze_release(study=study, name=name, by=None)
        self.stdout.write(f"Froze {release.name}: {counted(release.size, 'question')}, sha256 {release.content_hash}")
        if waiting := current_questions(study).filter(AWAITING).count():
            self.stdout.write(f"Left out: {counted(waiting, 'question')} still awaiting verdicts.")
