from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from django.core.management import CommandParser

from casework import _commands
from civi.commands import CiviCommand


class Command(CiviCommand):
    help = "Office assignments and data analysis: add, release, run, grade and report cases."

    def add_arguments(self, parser: CommandParser) -> None:
        subparsers = parser.add_subparsers(dest="subcommand", required=True, metavar="COMMAND")
        for found in iter_modules(_commands.__path__):
            module = import_module(f"{_commands.__name__}.{found.name}")
            module.add_arguments(subparsers.add_parser(found.name, help=module.HELP, description=module.HELP))

    def handle(self, *, subcommand: str, **options: Any) -> None:
        import_module(f"{_commands.__name__}.{subcommand}").run(self.stdout, **options)
