"""What every `civi` command shares: an up-to-date database, and one clear message when it fails."""

import argparse
import math
import sys
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from civi.errors import Refused, ServiceFault
from civi.frozen import ensure_triggers
from civi.outages import explain_outage
from civi.text import normalise_space


class CiviCommand(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color",
    }  # fmt: skip
    upgrades_database = True

    def execute(self, *args: Any, **options: Any) -> Any:
        self.stderr.style_func = None  # Progress goes here too, and is no error.
        try:
            if self.upgrades_database:
                upgrade_database()
            return super().execute(*args, **options)
        except (Refused, ServiceFault) as error:
            raise CommandError(error) from error
        except DatabaseError as error:
            cause = f"The database cannot be used: {normalise_space(str(error)).rstrip('.')}. {explain_outage(error)}"
            raise CommandError(cause.strip()) from error
        except OSError as error:
            raise CommandError(f"{error.filename}: {error.strerror}" if error.filename else error) from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=130) from None

    def run_from_argv(self, argv: list[str]) -> None:
        self._called_from_command_line = True
        options = vars(self.create_parser(argv[0], argv[1]).parse_args(argv[2:]))
        try:
            self.execute(**options)
        except CommandError as error:
            if options["traceback"]:
                raise
            print(f"civi {argv[1]}: {error}", file=sys.stderr)
            sys.exit(error.returncode)


def upgrade_database() -> None:
    if connection.vendor == "postgresql":
        # The pool would retry for ten seconds, and then not say what was wrong.
        with connection.wrap_database_errors:
            connection.Database.connect(**connection.get_connection_params()).close()  # type: ignore[attr-defined]
    # Two commands may start together on a new machine.
    with FileLock(settings.DATA_DIR / "upgrade.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False)
        ensure_triggers()


def add_study_option(parser: CommandParser) -> None:
    parser.add_argument("--study", metavar="NAME", help="may be left out where there is only one")


def add_release_option(parser: CommandParser) -> None:
    parser.add_argument("--release", metavar="NAME", help="default: the latest")


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def dollars(text: str) -> float:
    amount = float(text.removeprefix("$"))
    if not math.isfinite(amount) or amount < 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not an amount of 0 or more")
    return amount
