"""From a request's query to the scope that it asks for, and to the filter bar that shows it."""

from collections.abc import Collection
from typing import Any

from django.http import HttpRequest

from civi.models import Member
from civi.parameters import ids_in
from evaluation.results.exhibits.pairs import comparable_runs
from evaluation.results.scope import Scope


def scope_of(request: HttpRequest, member: Member, *, in_full: bool = False) -> Scope | None:
    """The scope that the request asks for, or None until the study has a release.

    Two runs are compared on the later of their releases.
    """
    pair = ids_in(request.GET.get(side, "") for side in ("first", "second"))
    if pair and (run := comparable_runs(member.study).filter(pk__in=pair).first()):
        return Scope(run.release, request.GET.dict() | {"form": run.form}, in_full=in_full)
    releases = list(member.study.releases.order_by("-pk"))
    named = [release for release in releases if release.name == request.GET.get("release")]
    return Scope((named or releases)[0], request.GET.dict(), in_full=in_full) if releases else None


def filter_bar(scope: Scope, *, without: Collection[str] = (), one_condition: bool = False) -> dict[str, Any]:
    """A filter that the page has no use for is carried along unseen, so that the next tab still has it."""
    names = scope.study.releases.order_by("-pk").values_list("name", flat=True)
    selects = [{"name": "release", "choices": {name: name for name in names}, "chosen": scope.release.name}]
    for name, choices in scope.choices.items():
        if name == "condition" and one_condition:
            selects.append({"name": name, "choices": choices, "chosen": scope.condition})
        elif name == "form":
            selects.append({"name": name, "choices": choices, "chosen": scope.form})
        else:
            selects.append({"name": name, "choices": {"": "All"} | choices, "chosen": scope.filters.get(name, "")})
    return {
        "selects": [select for select in selects if select["name"] not in without and select["choices"]],
        "carried": [(name, value) for name, value in scope.filters.items() if name in without],
    }
