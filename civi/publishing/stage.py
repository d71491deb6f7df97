"""What publishing adds to a study's pages."""

from civi import registry


def register() -> None:
    registry.sections.append(registry.Section(915, "Study", "Publish", "publishing:home", benchmark=""))
