from casework.grading.tasks import GradingHandler
from civi.jobs import handlers


def register() -> None:
    handlers.register(GradingHandler)
