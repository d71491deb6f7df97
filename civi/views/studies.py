"""The list of studies, a study's home, its settings and its audit log."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from civi import registry
from civi.access import acting_key, signed_in, study_view
from civi.alerts import dismiss
from civi.audit import events_visible_to
from civi.forms import StudyForm, refusals
from civi.jobs.progress import with_progress
from civi.models import Member, Person, Role, Study
from civi.navigation import url_if_allowed
from civi.parameters import chosen, page_of, search_words
from civi.permissions import memberships_of
from civi.registry import NextAction
from civi.stale import PageState
from civi.studies import change_study, create_study, may_create_studies


@signed_in
def study_list(request: HttpRequest, person: Person) -> HttpResponse:
    memberships = list(memberships_of(person).order_by("-study_id"))
    may_create = may_create_studies(person)
    offer_demo = may_create and not Study.objects.filter(is_demo=True, members__person=person).exists()
    context = {"memberships": memberships, "may_create": may_create, "offer_demo": offer_demo}
    return render(request, "civi/studies.html", context)


@signed_in
def new_study(request: HttpRequest, person: Person) -> HttpResponse:
    if not may_create_studies(person):
        raise PermissionDenied("Only a lead can start a study.")
    form = StudyForm(request.POST or None)
    if form.is_valid():
        with refusals(form):
            return redirect(create_study(by=person, **form.cleaned_data))
    return render(request, "civi/new_study.html", {"form": form})


@study_view()
def home(request: HttpRequest, member: Member) -> HttpResponse:
    cards, actions = [], []
    pipelines: dict[str, list[tuple[registry.Card, str | None]]] = {}
    stages = [stage for stage in registry.stages if member.study.uses(stage.benchmark)]
    for stage in sorted(stages, key=lambda stage: stage.order):
        card, waiting = stage.describe(member)
        cards.append(card)
        name = "Questions" if stage.benchmark == "questions" else "Cases"
        pipelines.setdefault(name, []).append((card, url_if_allowed(member, card.route)))
        actions += [action for action in waiting if member.may(action.role)]
    study = member.study
    # Once a study holds work, its stages say whom they lack: one that came in validated needs nobody else.
    if member.is_lead and study.uses_questions and not any(card.done for card in cards):
        actions += _ways_to_start(study)
    # What is a member's own job comes before what they may do as a lead. Of what can wait, the latest stage leads.
    due = sorted((action for action in actions if not action.can_wait), key=lambda due: due.role not in member.roles)
    actions = due + [action for action in reversed(actions) if action.can_wait]
    jobs = study.jobs.under_way().order_by("-pk")[:5]
    context = {
        "alerts": page_of(request, study.alerts.filter(dismissed=False).order_by("-pk"), 3)
        if member.may_research
        else [],
        "pipelines": pipelines.items(),
        "actions": actions,
        "jobs": with_progress(jobs) if url_if_allowed(member, "jobs") else [],
        "events": events_visible_to(member).select_related("actor").order_by("-pk")[:6] if member.is_lead else [],
    }
    return render(request, "civi/home.html", context)


@study_view(Role.RESEARCHER)
@require_POST
def dismiss_alert(request: HttpRequest, member: Member, alert_id: int) -> HttpResponse:
    dismiss(alert=get_object_or_404(member.study.alerts, pk=alert_id), by=member)
    return redirect(member.study)


def _ways_to_start(study: Study) -> list[NextAction]:
    detail = "A study needs curators and two validators. Each joins by a link that you send them."
    invite = NextAction(Role.LEAD, "Invite your team", detail, "Invite", study.url("members"))
    detail = "Pages, questions or the CIVI paper’s data set. Skip this if you start from nothing."
    bring = NextAction(Role.LEAD, "Import the files you have", detail, "Import", study.url("files:home"), can_wait=True)
    return [invite, bring] if study.members.count() == 1 else [bring]


@study_view(Role.LEAD)
def study_settings(request: HttpRequest, member: Member) -> HttpResponse:
    def stored() -> dict[str, Any]:
        study = Study.objects.get(pk=member.study_id)
        return {name: getattr(study, name) for name in StudyForm.base_fields} | {
            "countries": "\n".join(study.countries)
        }

    state = PageState(request, stored)
    form = StudyForm(request.POST or None, initial=state.values)
    if form.is_valid():
        with refusals(form), state.unchanged(form):
            change_study(study=Study.objects.get(pk=member.study_id), by=member, **form.cleaned_data)
            messages.success(request, "Settings saved.")
            return redirect(member.study.url("settings"))
    return render(request, "civi/settings.html", {"form": form, "state": state})


@study_view(Role.LEAD)
def audit_log(request: HttpRequest, member: Member) -> HttpResponse:
    events = events_visible_to(member).select_related("actor").defer("data").order_by("-pk")
    if words := search_words(request):
        events = events.filter(summary__icontains=words)
    members = member.study.members.order_by("name")
    if actor := chosen(request, "by", members):
        events = events.filter(actor=actor)
    page = page_of(request, events)
    context = {"page": page, "words": words, "actor": actor, "members": members}
    return render(request, "civi/audit.html", context)


@study_view()
@require_POST
def view_demo_as(request: HttpRequest, member: Member) -> HttpResponse:
    own: Member = vars(request)["own_member"]
    if not (own.study.is_demo and own.is_lead):
        raise PermissionDenied("Only a lead of the demo study can view it as another role.")
    roles = {str(pk): pk for pk in own.study.members.filter(person=None).values_list("pk", flat=True)}
    request.session[acting_key(own)] = roles.get(request.POST.get("member", ""))
    return redirect(own.study)
