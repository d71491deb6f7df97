"""A baseline's entry link, attention items and payment list."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from civi.access import study_view
from civi.forms import refusals
from civi.models import Member, Role
from civi.stale import PageState
from civi.views.recruitment import manage_entry_link, payment_list
from evaluation.baseline.arranging import set_attention_items
from evaluation.baseline.forms import AttentionForm
from evaluation.baseline.views.setup import baselines_of


@study_view(Role.RESEARCHER)
@never_cache
def paid(request: HttpRequest, member: Member, baseline_id: int) -> HttpResponse:
    baseline = get_object_or_404(baselines_of(member), pk=baseline_id, imported=False)
    state = PageState(request, lambda: baselines_of(member).values("attention_items").get(pk=baseline.pk))
    form = AttentionForm(request.POST if request.POST.get("action") == "attention" else None, initial=state.values)
    if form.is_valid():
        with refusals(form), state.unchanged(form):
            set_attention_items(baseline=baseline, number=form.cleaned_data["attention_items"], by=member)
            messages.success(request, "The number of attention items is saved.")
            return redirect(request.path)
    managed = manage_entry_link(request, member, baseline, "baseline:join")
    if isinstance(managed, HttpResponse):
        return managed
    return render(request, "baseline/paid.html", managed | {"attention_form": form, "attention_state": state})


@study_view(Role.RESEARCHER)
@never_cache
def payments(request: HttpRequest, member: Member, baseline_id: int) -> HttpResponse:
    return payment_list(request, get_object_or_404(baselines_of(member), pk=baseline_id))
