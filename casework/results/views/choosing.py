"""The release, kind and scope that a page's address names, and the controls that change them."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest

from casework.models import Case
from casework.packets.releases import find_case_release, latest_case_release
from casework.results.actions import find_scope
from casework.results.catalogue import TOPICS
from casework.results.selection import Selection, select
from civi.errors import Refused
from civi.models import Study


def selection_of(request: HttpRequest, study: Study, *, in_full: bool = False) -> Selection | None:
    """The selection that the request asks for, or None if the study has no release of cases."""
    name = request.GET.get("release")
    if not (release := find_case_release(study, name) if name else latest_case_release(study)):
        return None
    scope = find_scope(study, request.GET.get("scope"))
    return select(release, kind=request.GET.get("kind", ""), scope=scope, in_full=in_full)


def selection_to_download(request: HttpRequest, study: Study) -> Selection:
    if selection := selection_of(request, study, in_full=True):
        return selection
    raise Refused("There are no results to download yet. Freeze a release of cases and run a model on it.")


def controls(selection: Selection | None) -> dict[str, Any]:
    """The filters' context for casework/results/base.html."""
    if not selection:
        return {}
    study, query = selection.release.study, urlencode(selection.query)
    choices = {
        "release": {name: name for name in study.case_releases.order_by("-pk").values_list("name", flat=True)},
        "kind": {kind: Case.Kind(kind).label for kind in selection.kinds},
        "scope": {"": "All cases"} | {scope.name: scope.name for scope in selection.scopes},
    }
    tabs = {topic.name: topic.label for topic in TOPICS if selection.kind in topic.kinds} | {"attempts": "Attempts"}
    return {
        "selection": selection,
        "tabs": [(name, label, f"{study.url(f'case-results:{name}')}?{query}") for name, label in tabs.items()],
        "selects": [
            {"name": name, "choices": own, "chosen": selection.query.get(name, "")}
            for name, own in choices.items()
            if len(own) > 1 or name == "release"
        ],
    }
