"""The list of runs, and one run with its settings and its reader."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from civi.forms import refusals
from civi.jobs.progress import with_progress
from civi.models import Member
from civi.navigation import keep_release
from civi.stale import PageState
from evaluation.agent.settings import NUMBERS, unused_in
from evaluation.measures.staleness import stale_warning
from evaluation.models import Run
from evaluation.running.forms import JudgeForm, ReaderForm
from evaluation.running.judges import ungraded_replies
from evaluation.running.notices import search_warnings
from evaluation.running.planning import replace_extractor, replace_judge, start_grading, start_reading
from evaluation.running.queueing import KINDS, go_on_without, remove_empty_run
from evaluation.running.rescoring import rescore, unread_replies
from evaluation.running.systems import is_named
from evaluation.running.tallies import release_query, run_rows
from evaluation.running.truncation import truncation_warning
from evaluation.running.views.releases import own_run, release_context, researchers


@researchers
def run_list(request: HttpRequest, member: Member) -> HttpResponse:
    context = release_context(request, member)
    if release := context["release"]:
        runs = release.runs.filter(parent=None).select_related("subset")
        jobs = member.study.jobs.filter(kind__in=KINDS).under_way()
        context["rows"] = run_rows(runs.order_by("form", "model", "condition", "subset", "pk"))
        context["warnings"] = [stale_warning(release)]
        context["jobs"] = with_progress(jobs.order_by("-pk")[:5])
    return render(request, "running/runs.html", context)


@researchers
def run_detail(request: HttpRequest, member: Member, run_id: int) -> HttpResponse:
    run = own_run(member, run_id)
    keep_release(request, run.release.name)
    state = PageState(request, lambda: _reader_of(own_run(member, run_id)))
    form = (JudgeForm if run.is_open else ReaderForm)(request.POST or None, initial=state.values)
    if form.is_valid():
        with refusals(form), state.unchanged(form):
            if run.is_open:
                job = start_grading(runs=[run], judge=form.cleaned_data["judge"], by=member, **form.limits())
            else:
                job = start_reading(runs=[run], extractor=form.cleaned_data["extractor"], by=member, **form.limits())
            if job:
                return redirect(job)
            done = f"graded by {run.judge}" if run.is_open else f"read by {run.reader}"
            messages.success(request, f"The replies are {done}. No call was needed.")
            return redirect(request.path)
        run.refresh_from_db()
    used = set() if run.agent else run.settings.keys() - unused_in(run.condition)
    context = {
        "run": run,
        "release_query": release_query(run.release),
        "row": run_rows([run])[0],
        "form": form,
        "state": state,
        "numbers": [(limit.label, run.settings[name]) for name, limit in NUMBERS.items() if name in used],
        "served_by": _distinct(run, "served_by"),
        "reported_models": _distinct(run, "reported_model"),
        "adapted": {name: sent for adapted in _distinct(run, "adapted") for name, sent in adapted.items()},
        "truncation_warning": truncation_warning(run),
        "warnings": [stale_warning(run.release), *search_warnings(run)],
        "can_be_repeated": run.can_be_added_to and (not run.agent or is_named(run.model)),
        "unread": unread_replies(run).count() if run.next_extractor else 0,
        "ungraded": ungraded_replies(run).count() if run.next_judge else 0,
        "never_graded": run.ungraded.count() if run.imported and run.is_open else 0,
    }
    return render(request, "running/run.html", context)


def _reader_of(run: Run) -> dict[str, str]:
    return {"judge": run.next_judge or run.judge} if run.is_open else {"extractor": run.wanted_extractor}


def _distinct(run: Run, field: str) -> list[Any]:
    return list(filter(None, run.answers.values_list(field, flat=True).distinct()[:20]))


@researchers
@require_POST
def rescore_run(request: HttpRequest, member: Member, run_id: int) -> HttpResponse:
    messages.success(request, f"Rescored: {rescore(run=own_run(member, run_id), by=member)}.")
    return redirect(member.study.url("running:run", run_id))


@researchers
@require_POST
def remove_run(request: HttpRequest, member: Member, run_id: int) -> HttpResponse:
    run = own_run(member, run_id)
    remove_empty_run(run=run, by=member)
    return redirect(member.study.url("running:runs") + release_query(run.release))


@researchers
@require_POST
def leave_model_out(request: HttpRequest, member: Member, job_id: int) -> HttpResponse:
    job = get_object_or_404(member.study.jobs, pk=job_id, kind__in=KINDS)
    go_on_without(job=job, model=request.POST.get("model", ""), by=member)
    return redirect(job)


@researchers
@require_POST
def change_extractor(request: HttpRequest, member: Member, job_id: int) -> HttpResponse:
    job = get_object_or_404(member.study.jobs, pk=job_id, kind__in=KINDS)
    replace_extractor(job=job, extractor=request.POST.get("extractor", "").strip(), by=member)
    return redirect(job)


@researchers
@require_POST
def change_judge(request: HttpRequest, member: Member, job_id: int) -> HttpResponse:
    job = get_object_or_404(member.study.jobs, pk=job_id, kind__in=KINDS)
    return redirect(replace_judge(job=job, judge=request.POST.get("judge", "").strip(), by=member))
