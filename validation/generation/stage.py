"""What this stage adds to the foundation."""

from civi.jobs import handlers
from curation import snapshots
from validation.attaching import attach_questions
from validation.drift import check_page
from validation.generation.generating import GenerateQuestions


def register() -> None:
    handlers.register(GenerateQuestions)
    snapshots.on_stored.extend([attach_questions, check_page])
