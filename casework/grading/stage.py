"""What grading adds to the foundation."""

from casework.grading.tasks import GradingHandler
from civi import registry
from civi.jobs import handlers


def register() -> None:
    handlers.register(GradingHandler)
    registry.sections.append(registry.Section(445, "Cases", "Grading", "grading:home", benchmark="cases"))
