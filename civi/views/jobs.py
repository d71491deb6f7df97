"""Watching and steering background work."""

from django.core.exceptions import PermissionDenied
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from civi.access import study_view
from civi.errors import Refused
from civi.formatting import money
from civi.forms import CapForm
from civi.jobs import control
from civi.jobs.handlers import HANDLERS
from civi.jobs.progress import with_progress
from civi.models import Job, Member, Role, Task
from civi.parameters import page_of
from civi.stale import PageState

watchers = study_view(Role.CURATOR, Role.RESEARCHER)


@watchers
def job_list(request: HttpRequest, member: Member) -> HttpResponse:
    unlisted = [kind for kind, handler in HANDLERS.items() if not handler.listed]
    page = page_of(request, member.study.jobs.exclude(kind__in=unlisted).order_by("-pk"), 20)
    return render(request, "civi/jobs.html", {"page": page, "jobs": with_progress(page)})


def _cap_shown(request: HttpRequest, job: Job) -> PageState:
    caps = Job.objects.filter(pk=job.pk).values_list("max_cost", flat=True)
    return PageState(request, lambda: {"The spending cap": None if (cap := caps.get()) is None else money(cap)})


@watchers
def job_detail(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    job = get_object_or_404(member.study.jobs, pk=pk)
    handler = HANDLERS[job.kind]
    faults = job.tasks.exclude(state=Task.State.DONE).exclude(error="")
    context = {
        "progress": with_progress([job])[0],
        "job": job,
        "state": _cap_shown(request, job),
        "faults": faults.values("state", "error").annotate(count=Count("pk")).order_by("-count")[:20],
        "may_steer": member.may(handler.role),
        "results_url": handler.results_url(job),
    }
    if handler.panel and member.may(handler.role):
        context |= {"panel": handler.panel, **handler.panel_context(job)}
    return render(request, "civi/job.html", context)


@watchers
def job_bar(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    progress = with_progress([get_object_or_404(member.study.jobs, pk=pk)])[0]
    if progress.job.state != Job.State.RUNNING:
        return HttpResponseClientRefresh()  # The figures around the bar are from before the job's work.
    return render(request, "components/job.html", {"progress": progress})


@watchers
@require_POST
def steer_job(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    job = get_object_or_404(member.study.jobs, pk=pk)
    if not member.may(role := HANDLERS[job.kind].role):
        raise PermissionDenied(f"Only a {role} can steer this job.")
    match request.POST.get("action"):
        case "pause":
            control.pause(job=job, by=member)
        case "cancel":
            control.cancel(job=job, by=member)
        case "resume":
            form = CapForm(request.POST)
            if not form.is_valid():
                raise Refused("The spending cap must be a number of dollars, or empty for none.")
            cap = form.cleaned_data["max_cost"] if "max_cost" in request.POST else job.max_cost
            if cap is not None and cap <= (spent := job.spent + job.spent_before):
                raise Refused(f"{money(spent)} is spent already. Raise the cap above that, or empty it, to go on.")
            with _cap_shown(request, job).unchanged():
                control.resume(job=job, by=member, max_cost=cap)
        case _:
            raise Refused("Choose pause, resume or cancel.")
    return redirect(job)
