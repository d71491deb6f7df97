"""Listing, setting up and steering runs of cases."""

from typing import Any
from urllib.parse import urlencode

from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from casework.models import CaseRun, Step
from casework.packets.releases import find_case_release
from casework.running.agents import BUILTIN_AGENTS
from casework.running.estimate import estimate
from casework.running.forms import PlanForm
from casework.running.planning import remove_empty_run, start_runs
from casework.running.tallies import runs_of, tallies
from casework.running.tasks import JOB_KINDS
from civi.access import study_view
from civi.forms import refusals
from civi.jobs.progress import with_progress
from civi.jobs.runs import go_on_without
from civi.models import Member, Role
from civi.parameters import chosen

_researchers = study_view(Role.RESEARCHER)


def _release_context(request: HttpRequest, member: Member) -> dict[str, Any]:
    """`release` is the one in the query, else the latest, else None."""
    releases = {release.name: release for release in member.study.case_releases.order_by("-pk")}
    release = releases.get(request.GET.get("release", "")) or next(iter(releases.values()), None)
    query = f"?{urlencode({'release': release.name})}" if release else ""
    return {"release": release, "releases": list(releases.values()), "release_query": query}


@_researchers
def run_list(request: HttpRequest, member: Member) -> HttpResponse:
    context = _release_context(request, member)
    if release := context["release"]:
        context["tallies"] = tallies(list(release.runs.order_by("model", "pk")))
        context["begun"] = {
            run.pk for run in release.runs.filter(Exists(Step.objects.filter(attempt__run=OuterRef("pk"))))
        }
        context["jobs"] = with_progress(member.study.jobs.filter(kind__in=JOB_KINDS).under_way().order_by("-pk")[:5])
    return render(request, "casework/running/list.html", context)


@_researchers
def new_run(request: HttpRequest, member: Member) -> HttpResponse:
    context = _release_context(request, member)
    if not (release := context["release"]):
        return render(request, "casework/running/list.html", context)
    like = chosen(request, "like", release.runs.filter(imported=False))
    form = PlanForm(request.POST or None, release=release, like=like)
    jobs = member.study.jobs.filter(kind__in=JOB_KINDS).order_by("-pk")
    if like and (job := next((job for job in jobs if like.pk in job.options["runs"]), None)):
        form.keep_limits(job, unfinished=like.attempts.filter(finished_at=None).exists())
    if form.is_valid():
        with refusals(form):
            return redirect(start_runs(plan=form.plan(), by=member, **form.limits())[0])
    agents = {name: agent for name, agent in BUILTIN_AGENTS.items() if not form.kinds.isdisjoint(agent.kinds)}
    return render(request, "casework/running/new.html", context | {"form": form, "agents": agents})


@_researchers
@require_POST
def estimate_run(request: HttpRequest, member: Member) -> HttpResponse:
    release = _release_context(request, member)["release"] or find_case_release(member.study, None)
    context: dict[str, Any] = {"form": (form := PlanForm(request.POST, release=release))}
    if form.is_valid():
        with refusals(form):
            context["estimate"] = estimate(plan := form.plan(), concurrency=form.cleaned_data["concurrency"])
            plan.check()
    return render(request, "casework/running/_estimate.html", context)


@_researchers
@require_POST
def remove_run(request: HttpRequest, member: Member, case_run_id: int) -> HttpResponse:
    run = get_object_or_404(CaseRun, release__study=member.study, pk=case_run_id)
    remove_empty_run(run=run, by=member)
    return redirect(f"{member.study.url('case-runs:list')}?{urlencode({'release': run.release.name})}")


@_researchers
@require_POST
def leave_model_out(request: HttpRequest, member: Member, case_job_id: int) -> HttpResponse:
    job, model = get_object_or_404(member.study.jobs, pk=case_job_id, kind__in=JOB_KINDS), request.POST.get("model", "")
    go_on_without(job=job, model=model, runs=[run.pk for run in runs_of(job) if run.model == model], by=member)
    return redirect(job)
