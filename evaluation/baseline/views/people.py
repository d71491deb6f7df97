"""Participants: their links, their progress and their answers."""

from collections.abc import Callable
from contextlib import nullcontext

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from civi.access import study_view
from civi.forms import refusals
from civi.models import Member, Role
from civi.participants import (
    add_participants,
    exclude_participant,
    include_participant,
    reissue_link,
    revoke_link,
    unused_pseudonyms,
    withdraw,
)
from civi.stale import PageState, Summary
from evaluation.baseline import analysis
from evaluation.baseline.forms import PAPER_PEOPLE, ExclusionForm, PseudonymsForm
from evaluation.baseline.models import Participant
from evaluation.baseline.views.session import LINKS
from evaluation.baseline.views.setup import baselines_of
from evaluation.scoring import is_correct

_PLAIN_ACTIONS: dict[str | None, tuple[Callable[..., None], str]] = {
    "revoke": (revoke_link, "Their link no longer works. Their answers are kept."),
    "include": (include_participant, "They are no longer excluded."),
    "withdraw": (withdraw, "Their answers are deleted."),
}


@study_view(Role.RESEARCHER)
@never_cache
def participants(request: HttpRequest, member: Member, baseline_id: int) -> HttpResponse:
    baseline = get_object_or_404(baselines_of(member), pk=baseline_id)
    form, tokens = PseudonymsForm(request.POST or None), {}
    if form.is_valid():
        with refusals(form):
            tokens = add_participants(baseline=baseline, by=member, **form.cleaned_data)
    people = analysis.tally_people(baseline)
    if not form.errors:
        planned = request.GET.get("people", "")[:3]
        wanted = 1 if people else int(planned) if planned.isdecimal() else PAPER_PEOPLE
        form = PseudonymsForm(initial={"pseudonyms": "\n".join(unused_pseudonyms(baseline, wanted))})
    links = [(person, LINKS.url(token, request)) for person, token in tokens.items()]
    context = {"baseline": baseline, "people": people, "form": form, "links": links}
    return render(request, "baseline/participants.html", context)


@study_view(Role.RESEARCHER)
def progress(request: HttpRequest, member: Member, baseline_id: int) -> HttpResponse:
    baseline = get_object_or_404(baselines_of(member), pk=baseline_id)
    return render(request, "baseline/_progress.html", {"baseline": baseline, "people": analysis.tally_people(baseline)})


@study_view(Role.RESEARCHER)
@require_POST
def take_demo(request: HttpRequest, member: Member, baseline_id: int) -> HttpResponse:
    """Only in the demo: a real study's researchers have seen the gold answers."""
    baseline = get_object_or_404(baselines_of(member), pk=baseline_id, release__study__is_demo=True)
    pseudonyms = unused_pseudonyms(baseline, 1, prefix="Visitor ")
    return LINKS.admit(*add_participants(baseline=baseline, pseudonyms=pseudonyms, by=member).popitem())


def _standing(person: Participant) -> dict[str, object]:
    return {
        "Their link": Summary("a new one" if person.token_hash else "revoked", person.token_hash),
        "Their exclusion": person.excluded_because and f"“{person.excluded_because}”",
        "Withdrawn": bool(person.withdrawn_at),
    }


@study_view(Role.RESEARCHER)
@never_cache
def participant(request: HttpRequest, member: Member, participant_id: int) -> HttpResponse:
    people = Participant.objects.filter(baseline__release__study=member.study)
    person = get_object_or_404(people.select_related("baseline__release__study", "briefing"), pk=participant_id)
    action = request.POST.get("action")
    form, link = ExclusionForm(request.POST if action == "exclude" else None), None
    state = PageState(request, lambda: _standing(people.get(pk=person.pk)))
    if action in ("reissue", "exclude", *_PLAIN_ACTIONS) and (form.is_valid() or not form.is_bound):
        with refusals(form) if form.is_bound else nullcontext(), state.unchanged(form):
            if action == "reissue":
                link = LINKS.url(reissue_link(participant=person, by=member), request)
            elif action == "exclude":
                exclude_participant(participant=person, by=member, **form.cleaned_data)
                messages.success(request, "They are left out of the results, and their answers are kept.")
                return redirect(person)
            else:
                act, said = _PLAIN_ACTIONS[action]
                act(participant=person, by=member)
                messages.success(request, said)
                return redirect(person)
    responses = (
        person.responses.exclude(letters="").select_related("question__cell__country").order_by("saved_at", "pk")
    )
    context = {
        "baseline": person.baseline,
        "person": person,
        "form": form,
        "link": link,
        "state": state,
        "tally": analysis.tally_people(person.baseline, pk=person.pk)[0],
        "answers": [(response, is_correct(response.letters, response.question.answer)) for response in responses],
        "fast_seconds": analysis.FAST_SECONDS,
    }
    return render(request, "baseline/participant.html", context)
