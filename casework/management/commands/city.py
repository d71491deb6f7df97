from casework import _city_commands
from casework._subcommands import CommandGroup


class Command(CommandGroup):
    help = "Data analysis: build a city’s bundle from its 311 records, and make tasks from it."
    package = _city_commands
