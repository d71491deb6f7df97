from civi import registry
from civi.registry import Section


def register() -> None:
    registry.sections.append(Section(410, "Cases", "Write a case", "authoring:drafts", benchmark="office"))
