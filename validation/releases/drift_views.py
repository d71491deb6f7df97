"""Re-checking sources, and reviewing the questions that went stale."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from civi.access import study_view
from civi.errors import Refused
from civi.jobs.progress import with_progress
from civi.models import Job, Member, Role
from civi.parameters import page_of
from civi.stale import PageState
from curation.changes import TEXT_CHANGED
from validation import drift
from validation.models import RecheckSchedule
from validation.outcomes import current_questions
from validation.releases import rechecking


def _schedule_shown(request: HttpRequest, member: Member) -> PageState:
    days = RecheckSchedule.objects.filter(study=member.study).values_list("every_days", flat=True)
    return PageState(request, lambda: {"Re-check automatically": rechecking.INTERVALS.get(days.first() or 0)})


@study_view()
def sources(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    stale = drift.stale_questions(study).select_related("page").order_by("page", "pk")
    pages, unreachable = rechecking.source_pages(study), rechecking.unreachable_pages(study).order_by("pk")
    jobs = study.jobs.filter(kind=rechecking.RecheckPages.kind)
    context = {
        "page": page_of(request, stale),
        "source_count": pages.count(),
        "changed_count": (changed := pages.filter(TEXT_CHANGED).order_by("pk")).count(),
        "changed_pages": changed[:50],
        "unreachable": Paginator(unreachable, 25).get_page(request.GET.get("unreachable")),
        "checked_at": jobs.filter(state=Job.State.FINISHED).aggregate(at=Max("finished_at"))["at"],
        "jobs": with_progress(jobs.under_way()) if member.may_research else [],
        "schedule": RecheckSchedule.objects.filter(study=study).first(),
        "state": _schedule_shown(request, member),
        "intervals": rechecking.INTERVALS,
    }
    return render(request, "releases/sources.html", context)


@study_view(Role.RESEARCHER)
@require_POST
def recheck(request: HttpRequest, member: Member) -> HttpResponse:
    return redirect(rechecking.start_recheck(study=member.study, by=member))


@study_view(Role.RESEARCHER)
@require_POST
def schedule(request: HttpRequest, member: Member) -> HttpResponse:
    days = {str(days): days for days in rechecking.INTERVALS}.get(request.POST.get("every_days", ""))
    if days is None:
        raise Refused("Choose how often sources are re-checked.")
    with _schedule_shown(request, member).unchanged():
        rechecking.set_schedule(study=member.study, every_days=days, by=member)
    messages.success(request, "Schedule saved.")
    return redirect(member.study.url("releases:sources"))


@study_view(Role.VALIDATOR, Role.RESEARCHER)
@require_POST
def confirm(request: HttpRequest, member: Member, question_id: int) -> HttpResponse:
    study = member.study
    question = get_object_or_404(study.questions, pk=question_id)
    if not current_questions(study).filter(pk=question.pk).exists():
        raise Refused("This question has a newer revision, so there is nothing to confirm.")
    version = request.POST.get("version", "")
    drift.confirm(question=question, version=int(version[:9]) if version.isdecimal() else 0, by=member)
    messages.success(request, f"Confirmed that {question.code} still holds.")
    following = drift.stale_questions(study).order_by("page", "pk").first()
    return redirect(study.url("generation:question", following.pk) if following else study.url("releases:sources"))
