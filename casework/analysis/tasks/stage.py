"""What analysis tasks add to the foundation."""

from casework.analysis.tasks.adding import TasksHandler
from civi import registry
from civi.jobs import handlers


def register() -> None:
    handlers.register(TasksHandler)
    registry.sections.append(registry.Section(398, "Cases", "Analysis tasks", "city-tasks:home", benchmark="analysis"))
