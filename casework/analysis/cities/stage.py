"""What city bundles add to the foundation."""

from casework.analysis.cities.drafts import CityHandler, delete_old_uploads
from casework.analysis.cities.stored import latest_bundles
from civi import registry
from civi.jobs import handlers
from civi.models import Member, Role
from civi.registry import Card, NextAction, Section, Stage


def register() -> None:
    handlers.register(CityHandler)
    registry.on_tick.append(delete_old_uploads)
    registry.sections.append(Section(390, "Cases", "Cities", "cities:list", benchmark="analysis"))
    registry.stages.append(Stage(90, _describe, benchmark="analysis"))


def _describe(member: Member) -> tuple[Card, list[NextAction]]:
    if kept := list(latest_bundles(member.study).values_list("manifest__rows__kept", flat=True)):
        return Card("Cities", f"{len(kept):,}", f"{sum(kept):,} requests in their bundles", "cities:list", 1, 1), []
    detail = "Data analysis tasks are made from a city’s 311 records."
    action = NextAction(Role.CURATOR, "Build a city’s bundle", detail, "Upload", member.study.url("cities:list"))
    return Card("Cities", "None yet", "Upload 311 records to begin", "cities:list"), [action]
