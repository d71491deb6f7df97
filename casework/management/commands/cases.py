from casework import _commands
from casework._subcommands import CommandGroup


class Command(CommandGroup):
    help = "Office assignments and data analysis: add, release, run, grade and report cases."
    package = _commands
