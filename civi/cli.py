"""The `civi` program: Django's command line, with CIVI's settings and CIVI's own commands up front."""

import atexit
import gc
import io
import os
import sys

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class

from civi import __version__
from civi.commands import CiviCommand


def main() -> None:
    # Imports and answers make many objects and almost no cycles, so collecting often only slows them.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # Spares the exit a last pass over everything.
    for stream in sys.stdout, sys.stderr:
        # A file or a pipe gets UTF-8, where Windows would give it a code page that lacks Δ and most names.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")
    os.environ["DJANGO_SETTINGS_MODULE"] = "civi.settings"
    arguments = sys.argv[1:]
    try:
        django.setup()
    except (ImproperlyConfigured, OSError) as error:
        sys.exit(f"civi: {error}")
    if arguments in ([], ["help"], ["-h"], ["--help"]):
        print(_overview())
    elif arguments == ["--version"]:
        print(__version__)
    else:
        execute_from_command_line(["civi", *arguments])


def _overview() -> str:
    lines = ["usage: civi COMMAND [--help]", ""]
    for name, app in sorted(get_commands().items()):
        if app in settings.STAGE_APPS or app == "civi":
            command = load_command_class(app, name)
            if isinstance(command, CiviCommand):
                lines.append(f"  {name:<12}{command.help}")
    return "\n".join([*lines, "", f"Data folder: {settings.DATA_DIR}"])
