"""What packets add to the foundation."""

from casework.packets._importing import IMPORTER
from casework.packets.releases import latest_case_release, select_for_release
from civi import registry
from civi.files.importers import IMPORTERS
from civi.models import Member, Role
from civi.registry import Card, NextAction, Section, Stage
from civi.text import counted


def register() -> None:
    IMPORTERS.append(IMPORTER)
    registry.sections.append(Section(400, "Cases", "Cases", "cases:list", benchmark="cases"))
    registry.sections.append(Section(430, "Cases", "Case releases", "cases:releases", benchmark="cases"))
    registry.stages.append(Stage(100, _describe_cases, benchmark="cases"))
    registry.stages.append(Stage(120, _describe_release, benchmark="cases"))


def _describe_cases(member: Member) -> tuple[Card, list[NextAction]]:
    study, selection = member.study, select_for_release(member.study)
    ready, waiting = len(selection.taken), sum(map(len, selection.left_out.values()))
    if not ready + waiting:
        detail = "A packet is a brief, its records, a schema for the answer and private checks."
        add = NextAction(Role.RESEARCHER, "Add cases", detail, "Add", study.url("cases:list"))
        return Card("Cases", "None yet", "Add packets to begin", "cases:list"), [add]
    card = Card("Cases", f"{ready + waiting:,}", f"{ready:,} ready for a release", "cases:list", ready, ready + waiting)
    title = f"Decide on {counted(waiting, 'case')}"
    detail = "A release takes only cases that are accepted, or labelled as not reviewed here."
    url = f"{study.url('cases:list')}?standing=waiting"
    return card, [NextAction(Role.LEAD, title, detail, "Review", url, can_wait=bool(ready))] if waiting else []


def _describe_release(member: Member) -> tuple[Card, list[NextAction]]:
    study, release = member.study, latest_case_release(member.study)
    released = set(release.items.values_list("case", flat=True)) if release else set()
    new = sum(case.pk not in released for case in select_for_release(study).taken)
    detail = f"{counted(new, 'case is', 'cases are')} " + (
        f"new or revised since {release.name}." if release else "ready. Runs need a release."
    )
    freeze = NextAction(Role.RESEARCHER, "Freeze a release of cases", detail, "Review", study.url("cases:releases"))
    if release:
        detail = f"{'case' if release.size == 1 else 'cases'} in {release.name}"
        card = Card("Release", f"{release.size:,}", detail, "cases:releases", release.size, release.size + new)
    else:
        card = Card("Release", "None yet", "Freezes the cases that are ready", "cases:releases")
    return card, [freeze] if new else []
