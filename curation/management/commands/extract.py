from contextlib import closing
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from civi.addresses import checked_url
from civi.clients.configured import page_fetcher
from civi.commands import CiviCommand
from curation.extraction import extract
from curation.fetching import fetch_page


class Command(CiviCommand):
    help = "Print the text that a snapshot of a file or a URL would hold."
    upgrades_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("source", metavar="FILE_OR_URL")

    def handle(self, *, source: str, **options: Any) -> None:
        if "://" in source:
            with closing(page_fetcher()) as fetcher:
                _, extracted = fetch_page(fetcher, checked_url(source))
        else:
            extracted = extract(Path(source).read_bytes())
        self.stdout.write(extracted.text)
