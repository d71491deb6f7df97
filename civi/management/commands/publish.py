from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from civi.commands import CiviCommand, add_release_option, add_study_option
from civi.errors import Refused
from civi.files.saving import save_file, save_folder
from civi.models import Study
from civi.publishing.credits import LICENCES, OTHER, attribution_of, set_credits
from civi.publishing.hub import HubFolder
from civi.publishing.publishers import PUBLISHERS, publisher_for
from civi.publishing.site import Site
from civi.publishing.splits import hold_back
from civi.studies import find_study
from civi.tables.zips import write_zip

_HELP = {
    "credits": "Set or show the study’s authors, licence and citation.",
    "hold-back": "Draw the part of a release that every publication leaves out.",
    "hub": "Write a release as a folder for the Hugging Face Hub.",
    "site": "Write the results as a static site.",
}


class Command(CiviCommand):
    help = "Credit a study, hold items back, and write a Hub folder or a static site."

    def add_arguments(self, parser: CommandParser) -> None:
        subparsers = parser.add_subparsers(dest="subcommand", required=True, metavar="COMMAND")
        credits, split, hub, site = (subparsers.add_parser(name, help=it, description=it) for name, it in _HELP.items())
        credits.add_argument("--author", action="append", dest="authors", metavar="NAME", help="once for each")
        credits.add_argument("--licence", "--license", type=str.lower, metavar="ID", help=", ".join([*LICENCES, OTHER]))
        credits.add_argument("--licence-terms", metavar="TEXT", help="the name or terms of another licence")
        credits.add_argument("--citation", metavar="TEXT", help="default: made from the authors and the release")
        credits.add_argument("--homepage", metavar="URL")
        credits.add_argument(
            "--credit", action="append", dest="acknowledgements", metavar="TEXT", help="for others’ data, once for each"
        )
        for command in (split, hub):
            command.add_argument("kind", choices=[publisher.kind for publisher in PUBLISHERS])
            add_release_option(command)
        split.add_argument("--percent", type=int, required=True, metavar="N", help="0 undoes a draw that is not final")
        split.add_argument("--seed", type=int, default=0)
        hub.add_argument("--without-answers", action="store_true", help="leave out every answer, quote and key")
        hub.add_argument("--held-back", action="store_true", help="write the held-back items instead, to keep private")
        for publisher in PUBLISHERS:
            site.add_argument(f"--{publisher.kind}", metavar="RELEASE", help="default: the latest")
        site.add_argument(
            "--replay", action="append", default=[], metavar="CASE", help="a disclosed case, or an attempt’s number"
        )
        site.add_argument("--allow-names", action="store_true", help="even if a label or a replay has a member’s name")
        for command in (hub, site):
            command.add_argument("--output", type=Path, required=True, metavar="PATH", help="a new folder, or a .zip")
        for command in (credits, split, hub, site):
            add_study_option(command)

    def handle(self, *, subcommand: str, study: str | None, **options: Any) -> None:
        getattr(self, f"_{subcommand.replace('-', '_')}")(find_study(study), **options)

    def _credits(self, study: Study, **options: Any) -> None:
        fields = {name: options[name] for name in ("licence", "licence_terms", "citation", "homepage")}
        fields |= {name: options[name] and "\n".join(options[name]) for name in ("authors", "acknowledgements")}
        if fields["licence"] not in (None, OTHER):
            fields["licence_terms"] = fields["licence_terms"] or ""
        set_credits(study=study, by=None, **{name: text for name, text in fields.items() if text is not None})
        credits = attribution_of(study)
        shown = {
            "Authors": "; ".join(credits.authors),
            "Licence": credits.licence,
            "Homepage": credits.homepage,
            "Credit for others’ data": "\n".join(credits.acknowledgements),
            "Citation": credits.citation,
        }
        self.stdout.write("\n".join(f"{label}: {text or 'none'}" for label, text in shown.items()))

    def _hold_back(self, study: Study, *, kind: str, release: str | None, percent: int, seed: int, **_: Any) -> None:
        publisher = publisher_for(kind)
        found = publisher.find(study, release)
        division = hold_back(publisher=publisher, release=found, percent=percent, seed=seed, by=None)
        self.stdout.write(f"{division.summary} {division.caution}".strip())

    def _hub(self, study: Study, *, kind: str, release: str | None, output: Path, **options: Any) -> None:
        publisher = publisher_for(kind)
        choices = {"answers": not options["without_answers"], "private": options["held_back"]}
        folder = HubFolder(publisher, publisher.find(study, release), by=None, **choices)
        self._save(folder, output)
        self.stdout.write(folder.division.summary)

    def _site(self, study: Study, *, output: Path, replay: list[str], allow_names: bool, **options: Any) -> None:
        releases = {
            publisher: publisher.find(study, options[publisher.kind])
            for publisher in PUBLISHERS
            if options[publisher.kind] or (study.uses(publisher.kind) and publisher.releases(study).exists())
        }
        self._save(Site(study, releases, by=None, replays=replay, allow_names=allow_names), output)

    def _save(self, made: HubFolder | Site, output: Path) -> None:
        is_zip = output.suffix.lower() == ".zip"
        if not is_zip and output.exists() and not (output.is_dir() and not any(output.iterdir())):
            raise Refused(f"{output} is there already, and what it holds would be published too. Give a new folder.")
        made.note_export()
        if is_zip:
            save_file(write_zip(made.files(), large=True), output)
        else:
            save_folder(made.files(), output)
        for warning in made.warnings:
            self.stderr.write(f"Warning: {warning}")
        self.stdout.write(f"Wrote {made.size} to {output}")
