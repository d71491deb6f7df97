"""The grading page, and a submission's grades."""

import shutil
import tempfile
from pathlib import Path

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from casework.grading._forms import SubmissionsForm
from casework.grading.importing import ImportedRuns, import_submissions, status_counts
from casework.grading.regrading import changes_of, last_regrade, plan_regrade, start_regrade
from casework.grading.tasks import GradingHandler
from casework.models import CaseRun, Submission
from casework.packets.labels import require_keys
from civi.access import study_view
from civi.files.problems import listed
from civi.forms import refusals
from civi.jobs.progress import with_progress
from civi.models import Member, Role
from civi.parameters import page_of

_MOST_RUNS = 10


@study_view(Role.RESEARCHER)
def home(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    form = SubmissionsForm(*((request.POST, request.FILES) if request.method == "POST" else ()), study=study)
    if form.is_valid():
        with refusals(form):
            if _import(form, member).is_new:
                messages.success(request, "The submissions are stored.")
            else:
                messages.info(request, "These submissions were already stored, so nothing was added.")
            return redirect(study.url("grading:home"))
    plan, job = plan_regrade(study), last_regrade(study)
    regraded = changes_of(job) if job else []
    changed = [change for change in regraded if change.differs]
    runs = CaseRun.objects.filter(release__study=study, imported=True).select_related("release").order_by("-pk")
    latest_runs = list(runs[:_MOST_RUNS])
    counts = status_counts(latest_runs)
    context = {
        "form": form,
        "has_release": study.case_releases.exists(),
        "jobs": with_progress(study.jobs.under_way().filter(kind=GradingHandler.kind)),
        "due": len(plan.submissions),
        "due_cases": listed(plan.codes),
        "changed_offices": listed(plan.changed_offices),
        "last_regrade": job,
        "regraded": len(regraded),
        "changed": len(changed),
        # People's work is reviewed blind, so it is only counted here.
        "page": page_of(request, [change for change in changed if change.after.submission.attempt], 50),
        "runs": [(run, counts[run.pk]) for run in latest_runs],
    }
    return render(request, "casework/grading/home.html", context)


def _import(form: SubmissionsForm, member: Member) -> ImportedRuns:
    fields = dict(form.cleaned_data)
    upload = fields.pop("file")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload.zip" if upload.name.lower().endswith(".zip") else "upload")
        with path.open("wb") as file:
            shutil.copyfileobj(upload, file)
        return import_submissions(path=path, name=upload.name, by=member, **fields)


@study_view(Role.RESEARCHER)
@require_POST
def regrade(request: HttpRequest, member: Member) -> HttpResponse:
    if start_regrade(study=member.study, by=member) is None:
        messages.info(request, "Every grade is already up to date.")
    return redirect(member.study.url("grading:home"))


@study_view(Role.RESEARCHER)
def grade_history(request: HttpRequest, member: Member, submission_id: int) -> HttpResponse:
    of_models = Submission.objects.filter(attempt__run__release__study=member.study)
    submission = get_object_or_404(of_models.select_related("case", "attempt__run"), pk=submission_id)
    require_keys(member, [submission.case.code])
    grades = submission.grades.select_related("key__case").order_by("-pk")
    return render(request, "casework/grading/history.html", {"submission": submission, "grades": grades})
