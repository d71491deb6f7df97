"""Listing, planning, wording, previewing and closing baselines."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from civi.access import from_script, study_view
from civi.forms import refusals
from civi.models import Member, Role
from civi.participants import close_baseline
from civi.statistics.comparisons import planned_precision
from civi.strata import DIVISIONS
from civi.views.baselines import edit_briefing
from civi.views.participant_sessions import activate_preview_language
from evaluation.baseline import _attention, arranging
from evaluation.baseline.forms import PAPER_PEOPLE, PAPER_QUESTIONS, PlanForm
from evaluation.baseline.models import Baseline, Participant
from evaluation.baseline.results import baseline_to_report, summarise
from evaluation.baseline.views import screens
from evaluation.subsets import CellShare, sample_questions, spread_over_cells
from validation.models import Form, Release
from validation.releases.freezing import find_release, latest_release


def baselines_of(member: Member) -> QuerySet[Baseline]:
    return Baseline.objects.filter(release__study=member.study).select_related("release__study", "subset")


@study_view(Role.RESEARCHER)
def baseline_list(request: HttpRequest, member: Member) -> HttpResponse:
    baselines = baselines_of(member).annotate(people=Count("participants")).order_by("-pk")
    context = {
        "rows": [(baseline, summarise(baseline)) for baseline in baselines],
        "reported": [*map(baseline_to_report, {baseline.release for baseline in baselines})],
        "has_release": latest_release(member.study) is not None,
        "to_try": next((baseline for baseline in reversed(baselines) if baseline.is_open), None),
    }
    return render(request, "baseline/list.html", context)


def _design(release: Release, question_ids: Collection[int], people: int) -> dict[str, Any]:
    """How the questions spread over the grid, and how precise a result they can give."""
    shares = spread_over_cells(release, question_ids)
    divisions = sorted({share.cell.division for share in shares})
    rows: dict[tuple[str, str], dict[str, CellShare | None]] = defaultdict(lambda: dict.fromkeys(divisions))
    for share in shares:
        rows[share.cell.country.name, share.cell.level_name][share.cell.division] = share
    size = len(question_ids)
    sizes = sorted({max(size // 2, 1), size, min(size * 2, release.size_of(Form.CHOICE))})
    return {
        "size": size,
        "people": people,
        "functions": [DIVISIONS[code] for code in divisions],
        "rows": [(*place, list(cells.values())) for place, cells in rows.items()],
        "cells": len(shares),
        "cells_drawn": sum(share.drawn > 0 for share in shares),
        "margin": _margin(size, people),
        "sizes": sizes,
        "margins": [
            (group, [_margin(number, group) for number in sizes]) for group in sorted({people, people * 2, people * 4})
        ],
        "assumed": planned_precision.__kwdefaults__,
    }


def _margin(questions: int, people: int) -> float | None:
    """In percentage points."""
    half_width = planned_precision(questions, people)
    return half_width and half_width * 100


@study_view(Role.RESEARCHER)
def new_baseline(request: HttpRequest, member: Member) -> HttpResponse:
    latest = find_release(member.study, None)
    earlier = baselines_of(member).count()
    defaults = {
        "name": f"Human baseline {earlier + 1}" if earlier else "Human baseline",
        "release": latest.pk,
        "size": min(PAPER_QUESTIONS, latest.size_of(Form.CHOICE) or latest.size),
        "people": PAPER_PEOPLE,
        "seed": 0,
    }
    form = PlanForm(member.study, request.POST or defaults | request.GET.dict())
    design = None
    if form.is_valid():
        plan = dict(form.cleaned_data)
        people = plan.pop("people")
        with refusals(form):
            drawn = sample_questions(
                plan["release"], plan["size"], plan["seed"], Form.CHOICE, language=plan.get("language", "")
            )
            design = _design(plan["release"], drawn, people)
            if "open" in request.POST and not from_script(request):
                baseline = arranging.create_baseline(**plan, by=member)
                messages.success(request, "The baseline is open. Check what participants are told, then make links.")
                return redirect(f"{baseline.get_absolute_url()}?people={people}")
    return render(request, "baseline/new.html", {"form": form, "design": design})


@study_view(Role.RESEARCHER)
def subset(request: HttpRequest, member: Member, baseline_id: int) -> HttpResponse:
    baseline = get_object_or_404(baselines_of(member), pk=baseline_id)
    people = baseline.participants.filter(withdrawn_at=None, excluded_because="").count() or PAPER_PEOPLE
    design = _design(baseline.release, set(baseline.subset.questions.values_list("pk", flat=True)), people)
    return render(request, "baseline/subset.html", {"baseline": baseline, "design": design})


@study_view(Role.RESEARCHER)
def briefing(request: HttpRequest, member: Member, baseline_id: int) -> HttpResponse:
    baseline = get_object_or_404(baselines_of(member), pk=baseline_id, imported=False)
    return edit_briefing(request, member, baseline, "baseline/tabs.html")


@study_view(Role.RESEARCHER)
@require_POST
def close(request: HttpRequest, member: Member, baseline_id: int) -> HttpResponse:
    baseline = get_object_or_404(baselines_of(member), pk=baseline_id)
    close_baseline(baseline=baseline, by=member)
    messages.success(request, "The baseline is closed.")
    return redirect(baseline.url("results"))


def _preview_sitting(baseline: Baseline) -> screens.Sitting:
    order = list(baseline.subset.questions.order_by("pk").values_list("pk", flat=True))
    order = _attention.mixed_in(order, baseline.attention_items, "Preview")
    nobody = Participant(baseline=baseline, pseudonym="Preview", order=order)
    return screens.Sitting(nobody, baseline.url("preview"))


_PREVIEWS = {
    "consent": (screens.consent, "practice"),
    "practice": (screens.practice, "1"),
    "review": (screens.review, "done"),
    "done": (screens.done, "done"),
    "information": (screens.information, "1"),
    "pause": (screens.pause, "consent"),
    "withdraw": (screens.withdrawal, "consent"),
}
"""Each page, and where its form leads."""


@study_view(Role.RESEARCHER)
def preview(request: HttpRequest, member: Member, baseline_id: int, step: str = "consent") -> HttpResponse:
    """The participant's own pages, for a person who is never saved."""
    baseline = get_object_or_404(baselines_of(member), pk=baseline_id, imported=False)
    sitting = _preview_sitting(baseline)
    positions = {str(position): position for position in range(1, sitting.total + 2)}
    if step not in _PREVIEWS and step not in positions:
        raise Http404
    activate_preview_language(request, sitting.briefing)
    if step in _PREVIEWS:
        screen, following = _PREVIEWS[step]
        return redirect(sitting.url(following)) if request.method == "POST" else screen(request, sitting)
    if request.method != "POST":
        return screens.question(request, sitting, positions[step])
    page = request.POST.get("page", "")
    return redirect(sitting.url(page if page in _PREVIEWS else positions.get(request.POST.get("go", ""), 1)))
