"""What the baseline on cases adds to the foundation."""

from casework.packets.releases import latest_case_release
from civi import registry
from civi.models import Member, Role
from civi.models.participants import COUNTED
from civi.registry import Card, NextAction, Section, Stage

_ROUTE = "case-baseline:list"


def register() -> None:
    registry.sections.append(Section(470, "Cases", "People on cases", _ROUTE, benchmark="cases"))
    registry.stages.append(Stage(145, _describe, benchmark="cases"))


def _describe(member: Member) -> tuple[Card, list[NextAction]]:
    if not (release := latest_case_release(member.study)):
        return Card("Baseline", "None yet", "Needs a release", _ROUTE), []
    if not (baseline := release.baselines.order_by("pk").last()):
        detail = f"Give a few people some of the cases in {release.name}, to compare the models with."
        url = member.study.url(_ROUTE)
        start = NextAction(Role.RESEARCHER, "Set up a human baseline on cases", detail, "Set it up", url, can_wait=True)
        return Card("Baseline", "None yet", f"On release {release.name}", _ROUTE), [start]
    present = baseline.participants.filter(withdrawn_at=None, excluded_because="")
    done, people = present.filter(COUNTED).count(), present.exclude(token_hash="", finished_at=None).count()
    if people or not baseline.is_open:
        people = people if baseline.is_open else done
        return Card("Baseline", f"{done:,} of {people:,}", "people finished", _ROUTE, done, people), []
    detail, url = f"“{baseline.name}” has no participants yet.", baseline.get_absolute_url()
    invite = NextAction(Role.RESEARCHER, "Invite people to work cases", detail, "Make links", url)
    return Card("Baseline", "Open", "No participants yet", _ROUTE), [invite]
