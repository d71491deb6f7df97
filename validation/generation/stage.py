"""What this stage adds to the foundation."""

from civi import registry
from civi.jobs import handlers
from civi.models import Member, Role
from civi.registry import Card, NextAction, Section, Stage
from civi.text import counted
from curation import page_languages, place_changes, places, snapshots
from curation.candidates.correcting import on_body_changed
from validation.attaching import attach_questions, follow_body, follow_language
from validation.former_places import follow_merge, keep_released_places
from validation.generation.funnel import fruitless_pages, pages_without_questions, selected_pages
from validation.generation.generating import GenerateQuestions
from validation.outcomes import current_questions


def register() -> None:
    handlers.register(GenerateQuestions)
    snapshots.on_stored.append(attach_questions)
    on_body_changed.append(follow_body)
    page_languages.on_language_changed.append(follow_language)
    places.before_places_change.append(keep_released_places)
    place_changes.on_merged.append(follow_merge)
    registry.sections.append(Section(200, "Questions", "Generation", "generation:funnel"))
    registry.stages.append(Stage(20, describe))


def describe(member: Member) -> tuple[Card, list[NextAction]]:
    study, actions = member.study, []
    selected = selected_pages(study).count()
    waiting = list(pages_without_questions(study).values_list("snapshot", flat=True))
    if fruitless := fruitless_pages(study).count():
        title, detail = f"Look at {counted(fruitless, 'page')} that gave no question", "Try again, or write by hand."
        url = f"{study.url('generation:pages')}?show=waiting"
        actions.append(NextAction(Role.RESEARCHER, title, detail, "See why", url, can_wait=True))
    if ready := sum(map(bool, waiting)) - fruitless:
        detail = f"{counted(ready, 'selected page has', 'selected pages have')} none yet."
        url, released = study.url("generation:generate"), study.releases.exists()
        actions.append(
            NextAction(Role.RESEARCHER, "Generate questions", detail, "See the cost", url, can_wait=released)
        )
    questions, done = current_questions(study).count(), selected - len(waiting)
    if not (selected or questions):
        return Card("Generate", "None yet", "Needs selected pages", "generation:funnel"), actions
    detail = f"question{'s' * (questions != 1)}; {done:,} of {counted(selected, 'page')} done"
    return Card("Generate", f"{questions:,}", detail, "generation:funnel", done, selected), actions
