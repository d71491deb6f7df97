"""A baseline's results, and its questions one by one."""

from typing import Any
from urllib.parse import quote

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from civi.access import study_view
from civi.errors import Refused
from civi.models import Member, Role
from civi.parameters import page_of
from evaluation.baseline import analysis
from evaluation.baseline.results import baseline_to_report, summarise
from evaluation.baseline.views.setup import baselines_of
from validation.revising import send_back

QUESTIONS_PER_PAGE = 200


@study_view(Role.RESEARCHER)
def results(request: HttpRequest, member: Member, baseline_id: int) -> HttpResponse:
    baseline = get_object_or_404(baselines_of(member), pk=baseline_id)
    people, summary = analysis.tally_people(baseline), summarise(baseline)
    context: dict[str, Any] = {
        "baseline": baseline,
        "summary": summary,
        "counted": [tally for tally in people if tally.participant.status == "finished"],
        "apart": [tally for tally in people if tally.participant.status in ("unfinished", "excluded", "withdrawn")],
        "fast_seconds": analysis.FAST_SECONDS,
    }
    if summary:
        questions = analysis.tally_questions(baseline)
        context |= {
            "reported": baseline_to_report(baseline.release),
            "very_fast": [t for t in people if t.participant.status == "finished" and t.is_very_fast],
            "inattentive": [t for t in context["counted"] if t.attention and t.attention.failed],
            "median_seconds": analysis.median_seconds(questions),
            "agreement": analysis.agreement_between(questions),
            "breakdowns": analysis.breakdowns(summary, [tally.question for tally in questions]),
            "disputed": sum(tally.is_disputed for tally in questions),
            "explorer_url": f"{member.study.url('dashboards:explorer')}?release={quote(baseline.release.name)}",
            "models": analysis.compare_models(summary),
        }
    return render(request, "baseline/results.html", context)


@study_view(Role.RESEARCHER)
def questions(request: HttpRequest, member: Member, baseline_id: int) -> HttpResponse:
    baseline = get_object_or_404(baselines_of(member), pk=baseline_id)
    tallies = analysis.tally_questions(baseline)
    groups = analysis.groups_of_each([tally.question for tally in tallies])
    chosen = {axis: request.GET.get(axis, "") for axis in groups[0]}
    shown = [
        tally
        for tally, own in zip(tallies, groups, strict=True)
        if all(value in ("", own[axis].value) for axis, value in chosen.items())
        and (tally.is_disputed or not request.GET.get("disputed"))
    ]
    shown.sort(key=lambda tally: (not tally.is_disputed, tally.accuracy is None, tally.accuracy))
    filters = [(axis, value, sorted({own[axis] for own in groups})) for axis, value in chosen.items()]
    context = {
        "baseline": baseline,
        "page": page_of(request, shown, QUESTIONS_PER_PAGE),
        "filters": [(axis, value, choices) for axis, value, choices in filters if analysis.is_offered(axis, choices)],
        "sent_back": set(baseline.subset.questions.exclude(revised_by=None).values_list("pk", flat=True)),
    }
    return render(request, "baseline/questions.html", context)


@study_view(Role.RESEARCHER)
@require_POST
def send_to_validation(request: HttpRequest, member: Member, baseline_id: int, question_id: int) -> HttpResponse:
    baseline = get_object_or_404(baselines_of(member), pk=baseline_id)
    question = get_object_or_404(baseline.subset.questions, pk=question_id)
    tally = next(tally for tally in analysis.tally_questions(baseline) if tally.question == question)
    if not (tally.is_disputed and tally.commonest):
        raise Refused(f"Most participants no longer agree on another answer to {question.code}.")
    letters, people = tally.commonest
    reason = (
        f"In the human baseline, {people} of {tally.answered} participants answered {', '.join(letters)}, "
        f"where the gold answer is {', '.join(question.answer)}."
    )
    if send_back(question=question, reason=reason, by=member) == question:
        raise Refused(f"{question.code} is already with the validators, or flagged by them.")
    messages.success(request, f"{question.code} is back in validation. Release {baseline.release} keeps it as it was.")
    return redirect(f"{baseline.url('questions')}?disputed=1")
