"""One question beside its source. The script gets the same parts as JSON that a first load gets as a page."""

from django import forms
from django.db.models import BigIntegerField
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string

from civi.access import from_script, study_view
from civi.errors import Refused
from civi.models import Member, Role
from civi.outbox import EntryForm, Outdated, conflict_reply, from_outbox, wrong_member_reply
from validation.judging import queue
from validation.judging.assigning import sync_assignments
from validation.judging.calibration import still_due
from validation.judging.screen import describe, starting_state, time_left
from validation.judging.verdicts import NOT_QUEUED, give_verdict, skip_question, take_back_verdict
from validation.models import Assignment, Question, Share


class DecisionForm(EntryForm):
    action = forms.ChoiceField(choices=[(name, name) for name in ("save", "skip", "clear")])
    validator = forms.IntegerField()
    version = forms.IntegerField(min_value=0)
    seconds = forms.FloatField(min_value=0, required=False)
    edition = forms.IntegerField(min_value=0, required=False)
    stay = forms.BooleanField(required=False)


@study_view(Role.VALIDATOR)
def workbench(request: HttpRequest, member: Member, question_id: int) -> HttpResponse:
    if question_id > BigIntegerField.MAX_BIGINT:
        raise Http404
    if request.method == "POST":
        return _decide(request, member, question_id)
    due = None if from_script(request) else still_due(member, sync_assignments(member.study)).first()
    assignment = queue.queued(member.pk, question_id).first()
    if assignment is None:
        get_object_or_404(Question.objects.only("pk"), study=member.study, pk=question_id)
        raise Refused(NOT_QUEUED)
    if due:
        return redirect(member.study.url("judging:calibrate", due.pk))
    if step := request.GET.get("step"):
        beside = queue.neighbour(assignment, forward=step == "next")
        return _go_to(request, member, beside or (None if step == "next" else assignment), assignment)
    if from_script(request):
        return _go_to(request, member, assignment, assignment)
    context = describe(member, assignment)
    context |= {"shares": queue.shares_of(member), "queue": starting_state(context)}
    return render(request, "judging/workbench.html", context)


def _decide(request: HttpRequest, member: Member, question_id: int) -> HttpResponse:
    form = DecisionForm(request.POST)
    if not form.is_valid():
        raise Refused(f"The verdict could not be read ({', '.join(form.errors)}). Reload the page.")
    sent = form.cleaned_data
    if sent["validator"] != member.pk:
        return wrong_member_reply()
    try:
        if sent["action"] == "skip":
            done = skip_question(validator=member, question_id=question_id)
        elif sent["action"] == "clear":
            done = take_back_verdict(
                validator=member, question_id=question_id, version=sent["version"], next_version=sent["next_version"]
            )
        else:
            done = give_verdict(
                validator=member,
                question_id=question_id,
                version=sent["version"],
                next_version=sent["next_version"],
                flags=request.POST.getlist("flags"),
                note=request.POST.get("note", ""),
                seconds=sent["seconds"] or 0,
                edition=sent["edition"],
            )
    except Outdated as refusal:
        if not from_script(request):
            raise
        current = Assignment.objects.get(question=question_id, share__validator=member)
        return conflict_reply(refusal, version=current.version, **_parts(request, member, current))
    if from_outbox(request):
        return JsonResponse({"version": done.version, "time_left": time_left(queue.progress_of(member))})
    return _go_to(request, member, done if sent["stay"] else queue.next_unjudged(member, done), done)


def _go_to(request: HttpRequest, member: Member, target: Assignment | None, origin: Assignment) -> HttpResponse:
    """Answers with the target's screen, or with no target the cell's address."""
    if target and from_script(request):
        return JsonResponse(_parts(request, member, target) | {"version": origin.version})
    if target:
        return redirect(member.study.url("judging:question", target.question_id))
    url = member.study.url("judging:cell", Share.objects.get(pk=origin.share_id).cell_id)
    return JsonResponse({"url": url, "version": origin.version}) if from_script(request) else redirect(url)


def _parts(request: HttpRequest, member: Member, assignment: Assignment) -> dict[str, object]:
    showing = request.GET.get("showing", "")
    context = describe(member, assignment, showing=showing)
    names = ["progress", "question", "controls"] + ([] if showing == context["source_key"] else ["source"])
    return {
        "url": f"{context['base']}questions/{assignment.question_id}/",
        "source_key": context["source_key"],
        "own": context["own"]._asdict(),
        "parts": {name: render_to_string(f"judging/_{name}.html", context) for name in names},
    }
