"""Setting up a run or a diagnosis, with its estimate and a test of the keys."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from civi.forms import refusals
from civi.models import Member
from evaluation.agent.builtin import BUILTIN_AGENTS
from evaluation.measures.staleness import stale_warning
from evaluation.models import Run
from evaluation.running.diagnosing import agentic_runs, start_diagnosis, why_undiagnosable
from evaluation.running.estimate import estimate
from evaluation.running.forms import PAPER_CHOICES, DiagnosisForm, PlanForm, choices_of
from evaluation.running.notices import reuse_notices
from evaluation.running.planning import start_evaluation
from evaluation.running.queueing import diagnosable_failures, last_job_of
from evaluation.running.tallies import run_rows
from evaluation.running.trial import try_plan
from evaluation.running.views.releases import release_context, researchers
from validation.models import Release
from validation.releases.freezing import find_release


@researchers
def new_run(request: HttpRequest, member: Member) -> HttpResponse:
    context = release_context(request, member)
    if not (release := context["release"]):
        return render(request, "running/runs.html", context)
    like = next((run for run in release.runs.filter(parent=None) if str(run.pk) == request.GET.get("like")), None)
    form = PlanForm(request.POST or None, release=release, initial=_initial(request, release, like))
    if like and (job := last_job_of(like)):
        form.keep_limits(job, unfinished=like.answers.count() < like.size)
    if form.is_valid():
        with refusals(form):
            plan = form.plan()
            reused = reuse_notices(plan.begun_runs())
            job, _ = start_evaluation(plan=plan, by=member, **form.limits())
            if reused:
                more = f" So it is with {len(reused) - 3:,} more." * (len(reused) > 3)
                messages.warning(request, f"{' '.join(reused[:3])}{more} For fresh answers, give a new label.")
            return redirect(job)
    systems = {
        name: {"description": "Named in this installation’s settings.", "note": "your system"}
        for name in settings.AGENTS
    }
    context |= {"form": form, "agents": systems | BUILTIN_AGENTS, "warnings": [stale_warning(release)]}
    return render(request, "running/new.html", context)


def _initial(request: HttpRequest, release: Release, like: Run | None) -> dict[str, Any]:
    if request.GET.get("preset") == "paper":
        return PAPER_CHOICES
    # The demo's places are made up, so the live web knows nothing of them.
    initial = {"search": Run.Search.EXA if settings.EXA_API_KEY and not release.study.is_demo else Run.Search.LOCAL}
    return initial | choices_of(like) if like else initial


def _posted_plan(request: HttpRequest, member: Member) -> PlanForm:
    release = release_context(request, member)["release"] or find_release(member.study, None)
    return PlanForm(request.POST, release=release, initial={})


@researchers
@require_POST
def estimate_run(request: HttpRequest, member: Member) -> HttpResponse:
    form = _posted_plan(request, member)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        plan, context["max_cost"] = form.plan(), form.cleaned_data["max_cost"]
        with refusals(form):
            context["estimate"] = estimate(plan, concurrency=form.cleaned_data["concurrency"])
            plan.check()
    return render(request, "running/_estimate.html", context)


@researchers
@require_POST
def test_keys(request: HttpRequest, member: Member) -> HttpResponse:
    form, outcomes = _posted_plan(request, member), []
    if form.is_valid():
        with refusals(form):
            outcomes = try_plan(form.plan())
    return render(request, "running/_trial.html", {"form": form, "outcomes": outcomes})


@researchers
def new_diagnosis(request: HttpRequest, member: Member) -> HttpResponse:
    context = release_context(request, member)
    runs = list(agentic_runs(context["release"]).select_related("subset")) if context["release"] else []
    form = DiagnosisForm(request.POST or None, runs=runs)
    if form.is_valid():
        chosen = [run for run in runs if run.pk in form.cleaned_data["runs"]]
        with refusals(form):
            retry_control = form.cleaned_data["retry_control"]
            return redirect(start_diagnosis(runs=chosen, by=member, retry_control=retry_control, **form.limits()))
    rows = []
    for row in run_rows(runs):
        ready = diagnosable_failures(row.run).count() if row.wrong > row.diagnosed else 0
        obstacle = why_undiagnosable(row.run) if ready else ""
        ticked = str(row.run.pk) in request.POST.getlist("runs") if form.is_bound else bool(ready and not obstacle)
        sourceless = row.wrong - row.diagnosed - ready
        rows.append({"row": row, "ready": ready, "sourceless": sourceless, "ticked": ticked, "obstacle": obstacle})
    return render(request, "running/diagnose.html", context | {"form": form, "rows": rows})
