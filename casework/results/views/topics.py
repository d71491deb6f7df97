"""Pages of exhibits, and their downloads."""

from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from casework.models import CaseRun
from casework.results import catalogue
from casework.results.actions import set_hidden
from casework.results.catalogue import Topic
from casework.results.report import html_report
from casework.results.views.choosing import controls, selection_of, selection_to_download
from civi.access import study_view
from civi.exhibits.downloads import exhibit_download
from civi.models import Member, Role


@study_view(Role.RESEARCHER)
def topic_page(request: HttpRequest, member: Member, topic: Topic) -> HttpResponse:
    selection = selection_of(request, member.study)
    if selection and selection.kind not in topic.kinds:
        if "kind" in request.GET or not (kinds := [kind for kind in selection.kinds if kind in topic.kinds]):
            return redirect(f"{member.study.url('case-results:leaderboard')}?{urlencode(selection.query)}")
        selection = selection.of_kind(kinds[0])
    context = controls(selection) | {"tab": topic.name, "topic": topic}
    if selection and (selection.all_runs or selection.people):
        context["exhibits"] = [catalogue.exhibit(slug, selection) for slug in topic.exhibits]
        context["download_url"] = member.study.url("case-results:download")
    return render(request, "casework/results/topic.html", context)


@study_view(Role.RESEARCHER)
def download(request: HttpRequest, member: Member) -> HttpResponse:
    if (slug := request.GET.get("exhibit", "leaderboard")) not in catalogue.EXHIBITS:
        raise Http404
    selection = selection_to_download(request, member.study)
    kinds = next(topic.kinds for topic in catalogue.TOPICS if slug in topic.exhibits)
    selection = selection if selection.kind in kinds else selection.of_kind(kinds[0])
    exhibit, prefix = catalogue.exhibit(slug, selection), f"{member.study.slug}-{selection.kind}"
    return exhibit_download(exhibit, request.GET.get("format", "csv"), prefix=prefix)


@study_view(Role.RESEARCHER)
def report(request: HttpRequest, member: Member) -> HttpResponse:
    selection = selection_to_download(request, member.study)
    return html_report(selection, selection.kinds)


@study_view(Role.RESEARCHER)
@require_POST
def hide_run(request: HttpRequest, member: Member, case_run_id: int) -> HttpResponse:
    run = get_object_or_404(CaseRun, release__study=member.study, pk=case_run_id)
    set_hidden(run=run, hidden=request.POST.get("hidden") == "yes", by=member)
    query = urlencode({"release": run.release.name, "kind": run.kind, "scope": request.POST.get("scope", "")})
    return redirect(f"{member.study.url('case-results:leaderboard')}?{query}#runs")
