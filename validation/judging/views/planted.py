"""Planted faults: the lead's setting, and the catch rates."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from civi.access import study_view
from civi.forms import refusals
from civi.models import Member, Role
from civi.parameters import page_of
from civi.permissions import require_role
from civi.stale import PageState
from civi.text import counted
from validation.judging._planted_seats import viewers_of_a_copy
from validation.judging.assigning import sync_assignments
from validation.judging.catch_rates import CatchRates
from validation.judging.planting import MAX_PERCENT, plant_faults, return_originals


class PlantingForm(forms.Form):
    percent = forms.IntegerField(
        label="Share of each queue, in percent",
        min_value=0,
        max_value=MAX_PERCENT,
        help_text="0 is off. It applies to questions that nobody has judged yet, and to those that arrive later.",
    )


@study_view(Role.VALIDATOR, Role.RESEARCHER)
def planted(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    if request.method == "POST":
        require_role(member, Role.LEAD, what="Planting faults")
    state = PageState(request, lambda: {"percent": sync_assignments(study).planted_percent})
    form = PlantingForm(request.POST if request.method == "POST" else None, initial=state.values)
    if form.is_valid():
        with refusals(form), state.unchanged(form):
            plant_faults(study=study, percent=(percent := form.cleaned_data["percent"]), by=member)
            messages.success(request, f"Faults are planted in {percent}% of each queue." if percent else "It is off.")
            return redirect(request.path)
    roster, rates = sync_assignments(study), CatchRates(study)
    context = {
        "form": form,
        "state": state,
        "roster": roster,
        "is_shown_to_one": viewers_of_a_copy(roster.validators) == 1,
        "rates": rates,
        "breakdowns": {"Validator": rates.by_validator, "Kind of fault": rates.by_kind},
        # A validator may yet be given one of the originals.
        "page": None if member.is_validator else page_of(request, rates.copies),
    }
    return render(request, "judging/planted.html", context)


@study_view(Role.LEAD)
@require_POST
def originals(request: HttpRequest, member: Member) -> HttpResponse:
    if number := return_originals(study=member.study, by=member):
        messages.success(request, f"{counted(number, 'original is', 'originals are')} now in the validators’ queues.")
    return redirect(member.study.url("judging:planted"))
