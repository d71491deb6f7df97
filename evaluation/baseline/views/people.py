"""Participants: their links, their progress and their answers."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from civi.access import study_view
from civi.models import Member, Role
from civi.participants import add_participants, unused_pseudonyms
from civi.views.baselines import invite, manage_participant
from evaluation.baseline import analysis
from evaluation.baseline.forms import PAPER_PEOPLE
from evaluation.baseline.models import Participant
from evaluation.baseline.views.session import LINKS
from evaluation.baseline.views.setup import baselines_of
from evaluation.scoring import is_correct


@study_view(Role.RESEARCHER)
@never_cache
def participants(request: HttpRequest, member: Member, baseline_id: int) -> HttpResponse:
    baseline = get_object_or_404(baselines_of(member), pk=baseline_id)
    planned = request.GET.get("people", "")[:3]
    context = invite(request, member, baseline, LINKS, at_first=int(planned) if planned.isdecimal() else PAPER_PEOPLE)
    return render(request, "baseline/participants.html", context | {"people": analysis.tally_people(baseline)})


@study_view(Role.RESEARCHER)
def progress(request: HttpRequest, member: Member, baseline_id: int) -> HttpResponse:
    baseline = get_object_or_404(baselines_of(member), pk=baseline_id)
    return render(request, "baseline/_progress.html", {"baseline": baseline, "people": analysis.tally_people(baseline)})


@study_view(Role.RESEARCHER)
@require_POST
def take_demo(request: HttpRequest, member: Member, baseline_id: int) -> HttpResponse:
    """Take the baseline oneself. Only in the demo: a real study's researchers have seen the gold answers."""
    baseline = get_object_or_404(baselines_of(member), pk=baseline_id, release__study__is_demo=True)
    pseudonyms = unused_pseudonyms(baseline, 1, prefix="Visitor ")
    return LINKS.admit(*add_participants(baseline=baseline, pseudonyms=pseudonyms, by=member).popitem())


@study_view(Role.RESEARCHER)
@never_cache
def participant(request: HttpRequest, member: Member, participant_id: int) -> HttpResponse:
    people = Participant.objects.filter(baseline__release__study=member.study)
    person = get_object_or_404(people.select_related("baseline__release__study", "briefing"), pk=participant_id)
    managed = manage_participant(request, member, person, LINKS)
    if isinstance(managed, HttpResponse):
        return managed
    responses = (
        person.responses.exclude(letters="").select_related("question__cell__country").order_by("saved_at", "pk")
    )
    context = {
        **managed,
        "tally": analysis.tally_people(person.baseline, pk=person.pk)[0],
        "answers": [(response, is_correct(response.letters, response.question.answer)) for response in responses],
        "fast_seconds": analysis.FAST_SECONDS,
    }
    return render(request, "baseline/participant.html", context)
