"""Participants: their links, their progress, their work and their results."""

import math
from collections import Counter
from typing import Any
from urllib.parse import urlencode

from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from casework.baseline.progress import cases_of, with_grades
from casework.baseline.views.session import LINKS
from casework.baseline.views.setup import baselines_of
from casework.desk.views import Desk, serve_desk
from casework.grading.grades import latest_grades
from casework.models import CaseParticipant, ParticipantDraft, Submission
from casework.packets.labels import require_keys
from casework.results.exhibits.people import case_by_case, matched
from casework.results.selection import select
from civi.access import study_view
from civi.models import Member, Role
from civi.participants import add_participants, unused_pseudonyms
from civi.views.baselines import invite, manage_participant
from civi.views.recruitment import manage_entry_link, payment_list


@study_view(Role.RESEARCHER)
@never_cache
def participants(request: HttpRequest, member: Member, case_baseline_id: int) -> HttpResponse:
    baseline = get_object_or_404(baselines_of(member), pk=case_baseline_id)
    to_cover_all = math.ceil(len(baseline.case_ids) / baseline.cases_each)
    context = invite(request, member, baseline, LINKS, at_first=min(max(to_cover_all, 2), 50))
    people = baseline.participants.annotate(ended=Count("work__draft__submission"), seconds=Sum("work__draft__seconds"))
    context["people"] = list(people.select_related("briefing").order_by("pk"))
    return render(request, "casework/baseline/participants.html", context)


@study_view(Role.RESEARCHER)
@never_cache
def paid(request: HttpRequest, member: Member, case_baseline_id: int) -> HttpResponse:
    baseline = get_object_or_404(baselines_of(member), pk=case_baseline_id)
    managed = manage_entry_link(request, member, baseline, "case-session:join")
    return managed if isinstance(managed, HttpResponse) else render(request, "casework/baseline/paid.html", managed)


@study_view(Role.RESEARCHER)
@never_cache
def payments(request: HttpRequest, member: Member, case_baseline_id: int) -> HttpResponse:
    return payment_list(request, get_object_or_404(baselines_of(member), pk=case_baseline_id))


@study_view(Role.RESEARCHER)
@require_POST
def take_demo(request: HttpRequest, member: Member, case_baseline_id: int) -> HttpResponse:
    """Take the baseline oneself. Only in the demo: a real study's researchers can read the keys."""
    baseline = get_object_or_404(baselines_of(member), pk=case_baseline_id, release__study__is_demo=True)
    pseudonyms = unused_pseudonyms(baseline, 1, prefix="Visitor ")
    return LINKS.admit(*add_participants(baseline=baseline, pseudonyms=pseudonyms, by=member).popitem())


@study_view(Role.RESEARCHER)
@never_cache
def participant(request: HttpRequest, member: Member, case_participant_id: int) -> HttpResponse:
    people = CaseParticipant.objects.filter(baseline__release__study=member.study)
    person = get_object_or_404(people.select_related("baseline__release__study", "briefing"), pk=case_participant_id)
    managed = manage_participant(request, member, person, LINKS)
    if isinstance(managed, HttpResponse):
        return managed
    return render(request, "casework/baseline/participant.html", managed | {"cases": with_grades(cases_of(person))})


@study_view(Role.RESEARCHER)
def work(request: HttpRequest, member: Member, participant_draft_id: int) -> HttpResponseBase:
    """What a participant handed in, with its grade, beside the records. It shows the key."""
    ended = ParticipantDraft.objects.filter(draft__case__study=member.study).exclude(draft__submission=None)
    row = get_object_or_404(ended.select_related("draft__submission__case", "participant"), pk=participant_draft_id)
    require_keys(member, list(ended.filter(pk=row.pk).values_list("draft__case__code", flat=True)))
    person, submission = row.participant, row.draft.submission
    grades = latest_grades(Submission.objects.filter(draft=row.draft))
    panel: dict[str, Any] = {"panel": "casework/baseline/_grade.html", "context": {"grades": grades}}
    return serve_desk(request, Desk(person.get_absolute_url(), person.pseudonym, submission=submission, **panel))


@study_view(Role.RESEARCHER)
def results(request: HttpRequest, member: Member, case_baseline_id: int) -> HttpResponse:
    baseline = get_object_or_404(baselines_of(member), pk=case_baseline_id)
    selection = select(baseline.release, kind=baseline.kind)
    groups = [group for group in selection.people if group.baseline == baseline]
    present = baseline.participants.filter(excluded_because="").values_list("order", flat=True)
    given = Counter(pk for order in present for pk in order)
    outcomes = groups[0].outcomes if groups else []
    cases = [case for case in selection.all_cases if case.pk in baseline.case_ids]
    exhibits = [matched(selection, groups), case_by_case(cases, given, outcomes)]
    context = {"baseline": baseline, "exhibits": exhibits, "query": urlencode(selection.query)}
    return render(request, "casework/baseline/results.html", context)
