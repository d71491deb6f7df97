"""The calibration round: setting it up, judging its questions, and how everyone did."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from civi.access import study_view
from civi.errors import Refused
from civi.forms import refusals
from civi.models import Member, Role
from civi.parameters import search_words
from civi.permissions import require_role
from civi.stale import PageState
from curation.display import render_source
from validation.judging import calibration
from validation.judging.assigning import sync_assignments
from validation.judging.criteria import DEFINITIONS
from validation.judging.verdicts import MAX_NOTE
from validation.models import CalibrationVerdict, Question
from validation.quotes import locate, missing_quotes


class VerdictForm(forms.Form):
    flags = forms.MultipleChoiceField(
        label="Flag what fails",
        choices=[(one.name, one.label) for one in DEFINITIONS],
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text="Leave all four clear to accept the question.",
    )
    note = forms.CharField(
        label="Note (optional)", max_length=MAX_NOTE, required=False, widget=forms.Textarea(attrs={"rows": 2})
    )


class ExpectedForm(VerdictForm):
    note = forms.CharField(
        label="Why",
        max_length=MAX_NOTE,
        widget=forms.Textarea(attrs={"rows": 3}),
        help_text="Validators read this after their own verdict.",
    )


@study_view(Role.VALIDATOR, Role.RESEARCHER)
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    if request.method == "POST":
        require_role(member, Role.LEAD, what="Opening or closing the round")
        calibration.set_round_open(study=study, is_open=request.POST.get("round") == "open", by=member)
        return redirect(request.path)
    roster, items = sync_assignments(study), list(calibration.round_of(study).select_related("question"))
    verdicts = CalibrationVerdict.objects.filter(validator__study=study)
    own = set(verdicts.filter(validator=member).values_list("item", flat=True))
    readable = own if member.is_validator else {item.pk for item in items}
    by_item = {(one.item_id, one.validator_id): one for one in verdicts.filter(item__in=readable)}
    scores = {one.validator.pk: one for one in calibration.scores(verdicts.filter(item__in=readable))}
    people = list(study.members.filter(pk__in=[*roster.validators, *scores]).order_by("name"))
    context = {
        "roster": roster,
        "due": calibration.still_due(member, roster).first(),
        "people": people,
        "scores": [scores.get(person.pk) for person in people],
        "rows": [
            (item, item.pk in readable, [by_item.get((item.pk, person.pk)) for person in people]) for item in items
        ],
        "has_room": len(items) < calibration.MAX_QUESTIONS,
    }
    return render(request, "judging/calibration.html", context)


@study_view(Role.LEAD)
def choose(request: HttpRequest, member: Member) -> HttpResponse:
    """Redirect to the question with the id that was typed, or else to one at random."""
    questions = calibration.addable_questions(member.study, by=member)
    if code := search_words(request):
        questions = questions.filter(code__iexact=code)
    if question := questions.order_by("?").first():
        return redirect(member.study.url("judging:expected", question.pk))
    which = f"with the id “{code[:60]}” " if code else ""
    messages.error(request, f"There is no question {which}to add. {calibration.NOT_ADDABLE}")
    return redirect(member.study.url("judging:calibration"))


@study_view(Role.LEAD)
def expected(request: HttpRequest, member: Member, question_id: int) -> HttpResponse:
    study = member.study
    question = get_object_or_404(study.questions, pk=question_id)
    items = calibration.round_of(study).filter(question=question)
    if not items.exists() and not calibration.addable_questions(study, by=member).filter(pk=question.pk).exists():
        raise Refused(calibration.NOT_ADDABLE)

    def stored() -> dict[str, Any]:
        item = items.first()
        return {"flags": item.flags if item else [], "note": item.explanation if item else ""}

    if "remove" in request.POST:
        if item := items.first():
            calibration.remove_from_round(item=item, by=member)
        return redirect(study.url("judging:calibration"))
    state = PageState(request, stored)
    form = ExpectedForm(request.POST if request.method == "POST" else None, initial=state.values)
    if form.is_valid():
        with refusals(form), state.unchanged(form):
            flags, note = form.cleaned_data["flags"], form.cleaned_data["note"]
            calibration.set_expected_verdict(question=question, flags=flags, explanation=note, by=member)
            return redirect(study.url("judging:calibration"))
    context = _beside_source(question) | {"form": form, "state": state, "item": items.first()}
    return render(request, "judging/calibration_expected.html", context)


@study_view(Role.VALIDATOR)
def judge(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    """The form, and once it is sent the feedback."""
    items = calibration.round_of(member.study)
    item = get_object_or_404(items, pk=item_id)
    form = VerdictForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals(form):
            calibration.give_calibration_verdict(validator=member, item=item, **form.cleaned_data)
            return redirect(request.path)
    own, roster = item.verdicts.filter(validator=member).first(), sync_assignments(member.study)
    if not (own or roster.calibrating or form.is_bound):
        raise Refused("The calibration round is not open.")
    context = _beside_source(item.question) | {
        "form": form,
        "own": own,
        "expected": item if own else None,
        "number": items.filter(pk__lte=item.pk).count(),
        "size": items.count(),
        "due": calibration.still_due(member, roster).first(),
    }
    return render(request, "judging/calibration_question.html", context)


def _beside_source(question: Question) -> dict[str, Any]:
    snapshot = question.snapshot
    marks = locate(question.quotes, snapshot.text) if snapshot else []
    return {
        "question": question,
        "snapshot": snapshot,
        "source_html": render_source(snapshot.text, snapshot.structure, marks) if snapshot else "",
        "missing": missing_quotes(question.quotes, snapshot.text) if snapshot else [],
        "criteria": DEFINITIONS,
    }
