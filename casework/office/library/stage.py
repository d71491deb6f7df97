"""What the library adds to the foundation."""

from casework.office.library.adding import LibraryHandler
from civi import registry
from civi.jobs import handlers


def register() -> None:
    handlers.register(LibraryHandler)
    registry.sections.append(registry.Section(405, "Cases", "Library", "library:build", benchmark="office"))
