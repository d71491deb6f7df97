"""A command whose subcommands are the modules of a package."""

from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
from typing import Any

from django.core.management import CommandParser

from civi.commands import CiviCommand


class CommandGroup(CiviCommand):
    package: ModuleType

    def add_arguments(self, parser: CommandParser) -> None:
        subparsers = parser.add_subparsers(dest="subcommand", required=True, metavar="COMMAND")
        for found in iter_modules(self.package.__path__):
            module = import_module(f"{self.package.__name__}.{found.name}")
            module.add_arguments(subparsers.add_parser(found.name, help=module.HELP, description=module.HELP))

    def handle(self, *, subcommand: str, **options: Any) -> None:
        import_module(f"{self.package.__name__}.{subcommand}").run(self.stdout, **options)
