"""Naming and removing scopes, and hiding a run from results."""

from collections.abc import Collection

from django.db import transaction

from casework.models import CaseRun, Scope
from casework.results.selection import run_name
from civi.audit import record
from civi.errors import Refused
from civi.models import Member, Role, Study
from civi.permissions import require_role
from civi.text import clean, normalise_space


@transaction.atomic
def add_scope(
    *, study: Study, name: str, functions: Collection[str] = (), tags: Collection[str] = (), by: Member | None
) -> Scope:
    require_role(by, Role.RESEARCHER, what="Naming a scope")
    Study.lock(study.pk)
    if not (name := normalise_space(clean(name))):
        raise Refused("The scope needs a name.")
    if not functions and not tags:
        raise Refused("Choose at least one function or tag.")
    if study.case_scopes.filter(name=name).exists():
        raise Refused(f"There is already a scope named “{name}”. Choose another name, or remove that one first.")
    scope = study.case_scopes.create(name=name, functions=sorted(functions), tags=sorted(tags))
    record(study, by, "cases.scope_added", f"Named the scope {name}", functions=scope.functions, tags=scope.tags)
    return scope


@transaction.atomic
def remove_scope(*, scope: Scope, by: Member | None) -> None:
    require_role(by, Role.RESEARCHER, what="Removing a scope")
    if Scope.objects.filter(pk=scope.pk).delete()[0]:
        record(scope.study, by, "cases.scope_removed", f"Removed the scope {scope.name}")


def find_scope(study: Study, name: str | None) -> Scope | None:
    """The named scope, or None without a name.

    An unknown one is refused, or all the cases would pass for a part of them.
    """
    if not name:
        return None
    if scope := study.case_scopes.filter(name=normalise_space(clean(name))).first():
        return scope
    known = ", ".join(f"“{scope.name}”" for scope in study.case_scopes.order_by("name"))
    advice = f"The scopes are {known}." if known else "Name one in the browser, under Case results."
    raise Refused(f"There is no scope named “{clean(name)}”. {advice}")


@transaction.atomic
def set_hidden(*, run: CaseRun, hidden: bool, by: Member | None) -> None:
    require_role(by, Role.RESEARCHER, what="Hiding a run")
    if CaseRun.objects.filter(pk=run.pk).exclude(hidden=hidden).update(hidden=hidden):
        summary = f"Hid {run_name(run)} from the results" if hidden else f"Put {run_name(run)} back in the results"
        record(run.release.study, by, "cases.run_hidden" if hidden else "cases.run_shown", summary, run=run.pk)
