"""Listing and freezing releases of cases."""

from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from casework.packets.releases import freeze_case_release, select_for_release
from casework.packets.soundness import soundness_warnings
from civi.access import study_view
from civi.forms import refusals
from civi.models import Member, Role
from civi.permissions import require_role
from civi.stale import PageState, Summary
from civi.text import counted


class _ReleaseForm(forms.Form):
    name = forms.CharField(max_length=120, help_text="Such as v1. A release never changes once it is frozen.")


@study_view()
def release_list(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    form = _ReleaseForm(request.POST if request.method == "POST" else None)
    if form.is_bound:
        require_role(member, Role.RESEARCHER, what="Freezing a release")

    def to_freeze() -> dict[str, Summary]:
        ids = sorted(case.pk for case in select_for_release(study).taken)
        return {"The cases to freeze": Summary(f"a different set of {len(ids):,}", ids)}

    state = PageState(request, to_freeze)
    if form.is_valid():
        with refusals(form), state.unchanged(form):
            release = freeze_case_release(study=study, name=form.cleaned_data["name"], by=member)
            messages.success(request, f"Froze {release.name} with {counted(release.size, 'case')}.")
            return redirect(request.path)
    releases = list(
        study.case_releases.select_related("frozen_by")
        .annotate(reviewed=Count("items", filter=Q(items__reviewed_here=True)))
        .order_by("-pk")
    )
    selection = select_for_release(study)
    before = dict(releases[0].cases.values_list("code", "pk")) if releases else {}
    now = {case.code: case.pk for case in selection.taken}
    keyless = set(study.cases.filter(key=None).values_list("pk", flat=True))
    context = {
        "form": form,
        "state": state,
        "releases": releases,
        "selection": selection,
        "warnings": soundness_warnings(study, selection.taken),
        "new": len(now.keys() - before.keys()),
        "revised": sum(before[code] != now[code] for code in now.keys() & before.keys()),
        "dropped": len(before.keys() - now.keys()),
        "keyless": len(keyless.intersection(now.values())),
    }
    return render(request, "casework/packets/releases.html", context)
