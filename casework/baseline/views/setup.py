"""Listing, opening, wording, previewing, closing and removing baselines."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from casework.baseline import arranging
from casework.baseline.assigning import next_cases
from casework.baseline.views.session import case_list
from casework.desk.views import Desk, serve_desk
from casework.models import Case, CaseBaseline, CaseParticipant, ParticipantDraft
from casework.packets.releases import latest_case_release
from civi.access import study_view
from civi.baseline_forms import NameForm, RemovalForm
from civi.forms import refusals
from civi.models import Member, Role, Study
from civi.participants import close_baseline
from civi.stale import PageState
from civi.views.baselines import edit_briefing
from civi.views.participant_sessions import activate_preview_language, shared_page

_USUAL_SIZE, _USUAL_EACH = 12, 3


class _PlanForm(NameForm):
    release: "forms.ModelChoiceField[Any]" = forms.ModelChoiceField(None, empty_label=None)
    kind = forms.ChoiceField(label="Kind of case", choices=Case.Kind.choices)
    size = forms.IntegerField(label="Cases to draw", min_value=1, help_text="They are spread over the families.")
    cases_each = forms.IntegerField(
        label="Cases for each person", min_value=1, help_text="Each new person gets those that the fewest have."
    )
    seed = forms.IntegerField(min_value=0, max_value=10**9, help_text="The same seed draws the same cases.")

    def __init__(self, study: Study, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        self.fields["release"].queryset = study.case_releases.order_by("-pk")  # type: ignore[attr-defined]


def baselines_of(member: Member) -> QuerySet[CaseBaseline]:
    return CaseBaseline.objects.filter(release__study=member.study).select_related("release__study")


@study_view(Role.RESEARCHER)
def baseline_list(request: HttpRequest, member: Member) -> HttpResponse:
    counted = Q(participants__finished_at__isnull=False, participants__excluded_because="")
    baselines = baselines_of(member).annotate(
        people=Count("participants"), counted=Count("participants", filter=counted)
    )
    context: dict[str, Any] = {"baselines": list(baselines.order_by("-pk"))}
    if release := latest_case_release(member.study):
        kinds = list(release.cases.filter(key__isnull=False).order_by("-kind").values_list("kind", flat=True))
        kind, earlier = next(iter(kinds), Case.Kind.OFFICE), len(context["baselines"])
        size = min(kinds.count(kind), _USUAL_SIZE) or 1
        name = f"Human baseline {earlier + 1}" if earlier else "Human baseline"
        initial = {"name": name, "kind": kind, "size": size, "cases_each": min(size, _USUAL_EACH), "seed": 0}
        form = context["form"] = _PlanForm(member.study, request.POST or None, initial)
        if form.is_valid():
            with refusals(form):
                baseline = arranging.create_case_baseline(**form.cleaned_data, by=member)
                messages.success(request, "The baseline is open. Check what participants are told, then make links.")
                return redirect(baseline)
    return render(request, "casework/baseline/list.html", context)


@study_view(Role.RESEARCHER)
def briefing(request: HttpRequest, member: Member, case_baseline_id: int) -> HttpResponse:
    baseline = get_object_or_404(baselines_of(member), pk=case_baseline_id)
    return edit_briefing(request, member, baseline, "casework/baseline/tabs.html")


@study_view(Role.RESEARCHER)
def preview(request: HttpRequest, member: Member, case_baseline_id: int, step: str = "consent") -> HttpResponseBase:
    """The participant's own pages, for a person who is never saved."""
    baseline = get_object_or_404(baselines_of(member), pk=case_baseline_id)
    nobody = CaseParticipant(baseline=baseline, pseudonym="Preview", order=next_cases(baseline, "Preview"))
    base = baseline.url("preview")
    if request.method == "POST":
        return redirect(f"{base}cases/")
    activate_preview_language(request, baseline.briefings.latest())
    if step in ("consent", "information", "pause", "withdraw"):
        return shared_page(request, nobody, base, step)
    if case := {str(position): pk for position, pk in enumerate(nobody.order, 1)}.get(step):
        return serve_desk(request, Desk(f"{base}cases/", gettext("Your cases"), case=Case.objects.get(pk=case)))
    return case_list(request, nobody, base)


@study_view(Role.RESEARCHER)
@require_POST
def close(request: HttpRequest, member: Member, case_baseline_id: int) -> HttpResponse:
    baseline = get_object_or_404(baselines_of(member), pk=case_baseline_id)
    close_baseline(baseline=baseline, by=member)
    messages.success(request, "The baseline is closed.")
    return redirect(baseline.url("results"))


@study_view(Role.RESEARCHER)
def baseline_settings(request: HttpRequest, member: Member, case_baseline_id: int) -> HttpResponse:
    baseline = get_object_or_404(baselines_of(member), pk=case_baseline_id)
    action, work = request.POST.get("action"), ParticipantDraft.objects.filter(participant__baseline=baseline)
    states = {
        "rename": PageState(request, lambda: {"name": baselines_of(member).get(pk=baseline.pk).name}),
        "remove": PageState(request, lambda: {"Its number of started cases": work.count()}),
    }
    naming = NameForm(request.POST if action == "rename" else None, initial=states["rename"].values)
    removal = RemovalForm(request.POST if action == "remove" else None)
    if naming.is_valid():
        with refusals(naming), states["rename"].unchanged(naming):
            arranging.rename_case_baseline(baseline=baseline, by=member, **naming.cleaned_data)
            messages.success(request, "The name is saved.")
            return redirect(baseline.url("settings"))
    if removal.is_valid():
        with refusals(removal), states["remove"].unchanged():
            arranging.remove_case_baseline(baseline=baseline, by=member)
            messages.success(request, f"Removed “{baseline.name}”.")
            return redirect(member.study.url("case-baseline:list"))
    context = {"baseline": baseline, "started": work.count(), "states": states, "naming": naming, "removal": removal}
    return render(request, "casework/baseline/settings.html", context)
