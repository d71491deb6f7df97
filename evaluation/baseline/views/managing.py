"""A baseline's settings: whether it is the reported one, its name, and its removal."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from civi.access import study_view
from civi.baseline_forms import NameForm, RemovalForm
from civi.forms import refusals
from civi.models import Member, Role
from civi.stale import PageState
from evaluation.baseline import arranging
from evaluation.baseline.models import Response
from evaluation.baseline.results import baseline_to_report, summarise
from evaluation.baseline.views.setup import baselines_of


@study_view(Role.RESEARCHER)
def baseline_settings(request: HttpRequest, member: Member, baseline_id: int) -> HttpResponse:
    baseline = get_object_or_404(baselines_of(member), pk=baseline_id)
    action, here = request.POST.get("action"), redirect(baseline.url("settings"))
    answers = Response.objects.filter(participant__baseline=baseline).exclude(letters="")
    states = {
        "report": PageState(request, lambda: {"The reported baseline": baseline_to_report(baseline.release)}),
        "rename": PageState(request, lambda: {"name": baselines_of(member).get(pk=baseline.pk).name}),
        "remove": PageState(request, lambda: {"Its number of answers": answers.count()}),
    }
    naming = NameForm(request.POST if action == "rename" else None, initial=states["rename"].values)
    removal = RemovalForm(request.POST if action == "remove" else None)
    if action == "report":
        with states["report"].unchanged():
            arranging.report_baseline(baseline=baseline, by=member)
        messages.success(request, f"The results of release {baseline.release} now report this baseline.")
        return here
    if naming.is_valid():
        with refusals(naming), states["rename"].unchanged(naming):
            arranging.rename_baseline(baseline=baseline, by=member, **naming.cleaned_data)
            messages.success(request, "The name is saved.")
            return here
    if removal.is_valid():
        with refusals(removal), states["remove"].unchanged():
            arranging.remove_baseline(baseline=baseline, by=member)
            messages.success(request, f"Removed “{baseline.name}”.")
            return redirect(member.study.url("baseline:list"))
    context = {
        "baseline": baseline,
        "summary": summarise(baseline),
        "reported": baseline_to_report(baseline.release),
        "answers": answers.count(),
        "states": states,
        "naming": naming,
        "removal": removal,
    }
    return render(request, "baseline/settings.html", context)
