"""Which release a page is about."""

from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from civi.access import study_view
from civi.models import Member, Role
from evaluation.models import Run
from evaluation.running.tallies import release_query

researchers = study_view(Role.RESEARCHER)


def release_context(request: HttpRequest, member: Member) -> dict[str, Any]:
    """`release` is the one in the query, else the latest, else None."""
    releases = {release.name: release for release in member.study.releases.order_by("-pk")}
    release = releases.get(request.GET.get("release", "")) or next(iter(releases.values()), None)
    query = release_query(release) if release else ""
    return {"release": release, "releases": list(releases.values()), "release_query": query}


def own_run(member: Member, run_id: int) -> Run:
    runs = Run.objects.filter(release__study=member.study, parent=None).select_related("release", "subset")
    return get_object_or_404(runs, pk=run_id)
