"""What running cases adds to the foundation."""

from casework.running.tasks import HANDLERS
from civi.jobs import handlers


def register() -> None:
    handlers.register(*HANDLERS.values())
