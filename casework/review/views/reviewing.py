"""A validator's own review of a case."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from casework.desk.views import Desk, serve_desk
from casework.kinds import KINDS
from casework.models import CaseReview
from casework.packets.blinding import blind_codes
from casework.packets.stored import latest_cases, packet_of
from casework.review.cases import audit_of, first_grade, free_seat, hand_in_review, start_review
from casework.review.views._explanations import explanation_of
from casework.review.views._kept_forms import takes_kept_form
from civi.access import study_view
from civi.forms import refusals
from civi.models import Member, Role


class _JudgementForm(forms.Form):
    def __init__(self, request: HttpRequest, kind: str) -> None:
        super().__init__(request.POST if request.method == "POST" else None)
        self.criteria = KINDS[kind].review_criteria
        for name, text in self.criteria.items():
            self.fields[name] = forms.ChoiceField(
                label=text,
                choices=[("yes", "Yes"), ("no", "No: flag it")],
                widget=forms.RadioSelect,
                error_messages={"required": "Choose yes or no."},
            )
        self.fields["note"] = forms.CharField(
            required=False, help_text="Needed with a flag: what should change?", widget=forms.Textarea({"rows": 4})
        )

    def flags(self) -> list[str]:
        return [name for name in self.criteria if self.cleaned_data[name] == "no"]


def _own(member: Member, review_id: int) -> CaseReview:
    reviews = CaseReview.objects.select_related("case", "solution__draft")
    return get_object_or_404(reviews, validator=member, pk=review_id)


@study_view(Role.VALIDATOR)
@require_POST
def start(request: HttpRequest, member: Member, case_id: int) -> HttpResponse:
    review = start_review(case=get_object_or_404(member.study.cases, pk=case_id), by=member)
    return redirect(member.study.url("case-review:review", review.pk))


@study_view(Role.VALIDATOR)
def desk(request: HttpRequest, member: Member, review_id: int) -> HttpResponseBase:
    review, study = _own(member, review_id), member.study
    judging, draft = study.url("case-review:review", review.pk), review.solution.draft
    back = (judging, "Your review") if draft.submission_id else (study.url("case-review:queue"), "Case review")
    panel = "" if draft.submission_id else "casework/review/_solving.html"
    # An expert who finds no answer in the records must still be able to flag the case.
    desk = Desk(*back, draft=draft, done_url=judging, by=member, grade=False, may_give_up=True, panel=panel)
    return serve_desk(request, desk)


@study_view(Role.VALIDATOR)
@takes_kept_form
def own_review(request: HttpRequest, member: Member, review_id: int) -> HttpResponse:
    review, study = _own(member, review_id), member.study
    case, form = review.case, _JudgementForm(request, review.case.kind)
    if not (grade := first_grade(review.solution)):
        return redirect(study.url("case-review:desk", review.pk))
    if form.is_valid():
        with refusals(form):
            hand_in_review(review=review, flags=form.flags(), note=form.cleaned_data["note"], by=member)
            messages.success(request, f"Handed in your review of {case.code}.")
            return redirect(study.url("case-review:queue"))
    latest = latest_cases(study).get(code=case.code)
    context = {"review": review, "case": case, "form": form, "latest": latest}
    if case.code not in blind_codes(member):
        packet = packet_of(case, with_key=True)
        warnings = () if packet.scripts else audit_of(packet).warnings  # Scripts would take a sandbox for each trial.
        context |= {"grade": grade, "explanation": explanation_of(case.pk), "warnings": warnings}
    return render(request, "casework/review/review.html", context)


@study_view(Role.VALIDATOR, Role.LEAD)
@require_POST
def free(request: HttpRequest, member: Member, review_id: int) -> HttpResponse:
    review = get_object_or_404(CaseReview, case__study=member.study, pk=review_id)
    free_seat(review=review, by=member)
    messages.success(request, f"The seat at {review.case.code} is free for another validator.")
    return redirect(member.study.url("case-review:queue"))
