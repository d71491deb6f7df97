"""Naming and removing scopes."""

from collections import Counter
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from casework.models import Case
from casework.packets.stored import latest_cases
from casework.results.actions import add_scope, remove_scope
from casework.results.selection import in_scope
from civi.access import study_view
from civi.forms import refusals
from civi.models import Member, Role


class _ScopeForm(forms.Form):
    name = forms.CharField(max_length=120)
    functions = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    tags = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)

    def __init__(self, data: Any, cases: list[Case]) -> None:
        super().__init__(data)
        labels = {
            "functions": Counter(case.function for case in cases if case.function),
            "tags": Counter(tag for case in cases for tag in case.tags),
        }
        for name, counts in labels.items():
            self.fields[name].choices = [(label, f"{label} ({counts[label]:,})") for label in sorted(counts)]  # type: ignore[attr-defined]
            if not counts:
                del self.fields[name]


@study_view(Role.RESEARCHER)
def scope_list(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    cases = list(latest_cases(study).only("function", "tags", "study"))
    form = _ScopeForm(request.POST if request.method == "POST" else None, cases)
    if form.is_valid():
        with refusals(form):
            scope = add_scope(study=study, **form.cleaned_data, by=member)
            messages.success(request, f"Named the scope “{scope.name}”.")
            return redirect(request.path)
    scopes = [(scope, sum(in_scope(case, scope) for case in cases)) for scope in study.case_scopes.order_by("name")]
    return render(request, "casework/results/scopes.html", {"form": form, "scopes": scopes})


@study_view(Role.RESEARCHER)
@require_POST
def remove(request: HttpRequest, member: Member, scope_id: int) -> HttpResponse:
    scope = get_object_or_404(member.study.case_scopes, pk=scope_id)
    remove_scope(scope=scope, by=member)
    messages.success(request, f"Removed the scope “{scope.name}”.")
    return redirect(member.study.url("case-results:scopes"))
