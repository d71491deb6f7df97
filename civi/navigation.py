"""The study, member and navigation that the base layout shows."""

from functools import cache
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest
from django.urls import resolve, reverse

from civi import registry
from civi.models import Member, Role
from civi.registry import Section

OWN_SECTIONS = [
    Section(0, "", "Overview", "home", benchmark=""),
    Section(900, "Study", "Jobs", "jobs", benchmark=""),
    Section(920, "Study", "Members", "members", benchmark=""),
    Section(930, "Study", "Audit log", "audit", benchmark=""),
    Section(940, "Study", "Settings", "settings", benchmark=""),
]


@cache
def _route(name: str) -> tuple[str, tuple[Role, ...]]:
    """A route's path with `{}` for the study, and the roles that it lets in."""
    path = reverse(name, args=["_study_"])
    return path.replace("_study_", "{}"), resolve(path).func.access  # type: ignore[attr-defined]


def url_if_allowed(member: Member, route: str) -> str:
    path, roles = _route(route)
    return path.format(member.study.slug) if member.may(*roles) else ""


def keep_release(request: HttpRequest, name: str) -> None:
    """Makes the navigation's links stay on this release, on a page whose own address does not name it."""
    vars(request)["release_name"] = name


def study_context(request: HttpRequest) -> dict[str, Any]:
    member: Member | None = getattr(request, "member", None)
    if member is None:
        return {}

    def navigation() -> list[dict[str, Any]]:
        used = [section for section in [*OWN_SECTIONS, *registry.sections] if member.study.uses(section.benchmark)]
        sections = sorted(used, key=lambda section: section.order)
        paths = {section: path for section in sections if (path := url_if_allowed(member, section.route))}
        containing = [section for section, path in paths.items() if request.path.startswith(path)]
        current = max(containing, key=lambda section: len(paths[section]), default=None)
        release = vars(request).get("release_name") or (current and current.by_release and request.GET.get("release"))
        query = f"?{urlencode({'release': release})}" if release else ""
        return [
            {
                "group": section.group,
                "label": section.label,
                "url": path + query * section.by_release,
                "current": section == current,
            }
            for section, path in paths.items()
        ]

    own: Member = vars(request)["own_member"]
    may_stand_in = own.study.is_demo and own.is_lead
    return {
        "study": member.study,
        "member": member,
        "navigation": navigation,
        "demo_roles": own.study.members.filter(person=None).order_by("pk") if may_stand_in else None,
    }
