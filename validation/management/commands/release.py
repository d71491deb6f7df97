from typing import Any

from django.core.management import CommandParser

from civi.commands import CiviCommand, add_study_option
from civi.studies import find_study
from civi.text import counted
from validation.counts import count_table
from validation.releases.cautions import before_freezing
from validation.releases.freezing import freeze_release


class Command(CiviCommand):
    help = "Freeze the accepted questions as a release."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME")
        add_study_option(parser)

    def handle(self, *, name: str, **options: Any) -> None:
        study = find_study(options["study"])
        release = freeze_release(study=study, name=name, by=None)
        of_them = f" ({release.open_size:,} open)" if release.open_size else ""
        self.stdout.write(
            f"Froze {release.name}: {counted(release.size, 'question')}{of_them}, sha256 {release.content_hash}"
        )
        for caution in before_freezing(study, count_table(study, release.questions.all())):
            self.stdout.write(f"  {caution.text}")
