"""Decisions that results lead to: whose a host is, whether a question is judged again, and whether a run is hidden."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from civi.access import study_view
from civi.errors import Refused
from civi.models import Member, Role
from curation.domains.rules import set_rule
from evaluation.results.hiding import set_hidden
from evaluation.running.views.releases import own_run
from validation.revising import send_back

REASON = "Models’ answers cast doubt on it."


@study_view(Role.RESEARCHER)
@require_POST
def add_rule(request: HttpRequest, member: Member) -> HttpResponse:
    owners = {"": None} | {str(place.pk): place for place in member.study.jurisdictions.all()}
    if (chosen := request.POST.get("jurisdiction", "")) not in owners:
        raise Http404
    host = request.POST.get("host", "")
    if "unless_ruled" in request.POST and member.study.domain_rules.filter(host=host, origin="manual").exists():
        raise Refused(f"Somebody added a rule for {host} while you had the page open. Change it under Domain rules.")
    # For this host alone: one click on nsw.gov.au must not hand every council beneath it to the state.
    rule = set_rule(study=member.study, host=host, jurisdiction=owners[chosen], exact=True, by=member)
    owner = f"belongs to {rule.jurisdiction}" if rule.jurisdiction else "is not government"
    messages.success(request, f"Added a rule: {rule.host} {owner}.")
    return redirect(f"{member.study.url('dashboards:citations')}?{request.GET.urlencode()}#unclassified")


@study_view(Role.RESEARCHER)
@require_POST
def send_question_back(request: HttpRequest, member: Member, question_id: int) -> HttpResponse:
    question = get_object_or_404(member.study.questions, pk=question_id)
    if send_back(question=question, reason=REASON, by=member) == question:
        messages.info(request, f"{question.code} is flagged or awaiting verdicts already, so nothing has changed.")
    else:
        messages.success(request, f"{question.code} has gone back to validation.")
    if request.POST.get("from") == "suspects":
        return redirect(f"{member.study.url('dashboards:suspects')}?{request.GET.urlencode()}")
    return redirect(member.study.url("dashboards:question", question.pk))


@study_view(Role.RESEARCHER)
@require_POST
def hide_run(request: HttpRequest, member: Member, run_id: int) -> HttpResponse:
    set_hidden(run=own_run(member, run_id), hidden=request.POST.get("hidden") != "no", by=member)
    return redirect(member.study.url("running:run", run_id))
