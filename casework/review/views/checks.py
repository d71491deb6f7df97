"""Manual checks and disputes. A reviewer's pages hold neither the model nor the number of the submission."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from casework.desk.views import Desk, desk_page, serve_desk
from casework.documents.stored import stored_document
from casework.grading.grades import latest_grades, results_of
from casework.models import CheckReview, Referral
from casework.packets.blinding import blind_codes, may_read
from casework.packets.labels import require_keys
from casework.review import referrals
from casework.review.cases import free_seat
from casework.review.views._explanations import explanation_of
from casework.review.views._kept_forms import takes_kept_form
from civi.access import study_view
from civi.errors import Refused
from civi.forms import refusals
from civi.grouping import grouped
from civi.models import Member, Role
from civi.parameters import page_of
from civi.reviewing import SEATS

_MOST_SHOWN_FILES = 5


class _VerdictForm(forms.Form):
    passed = forms.ChoiceField(
        label="Your verdict on this check",
        choices=[("yes", "The submission passes"), ("no", "It fails")],
        widget=forms.RadioSelect,
        error_messages={"required": "Say whether it passes."},
    )
    note = forms.CharField(required=False, help_text="It is kept with the grade.", widget=forms.Textarea({"rows": 4}))


class _DisputeForm(forms.Form):
    check = forms.ChoiceField(label="Check", widget=forms.RadioSelect)
    reason = forms.CharField(
        label="Why is its result wrong?",
        help_text="Two reviewers read this. Do not say whose work it is.",
        widget=forms.Textarea({"rows": 5}),
    )


@study_view(Role.RESEARCHER, Role.VALIDATOR)
def check_list(request: HttpRequest, member: Member) -> HttpResponse:
    study, readable = member.study, may_read(member)
    still_open = referrals.open_referrals(study)
    stored = referrals.referrals_of(study).select_related("submission__case", "grade").order_by("-pk")
    page = page_of(request, stored.prefetch_related("reviews__validator"))
    reviews = referrals.check_reviews_readable_by(member).filter(referral__in=list(page)).select_related("validator")
    by_referral, open_ids = grouped(reviews, lambda one: one.referral_id), {one.pk for one in still_open}

    def row(referral: Referral) -> dict[str, Any]:
        pair, may = by_referral.get(referral.pk, []), readable(referral.submission.case.code)
        found = {"referral": referral, "readable": may, "is_open": referral.pk in open_ids}
        if len(pair) == SEATS and may:
            outcome, was = referrals.outcome_of(referral, pair), referrals.result_referred(referral).passed
            return found | {"reviews": pair, "outcome": outcome, "upheld": outcome == was}
        return found | {"seats": [one for one in referral.reviews.all() if not one.handed_in_at]}

    blind = blind_codes(member)
    context = {
        "page": page,
        "rows": list(map(row, page)),
        "manual": sum(not one.is_dispute for one in still_open),
        "disputes": sum(one.is_dispute for one in still_open),
        "to_do": len(referrals.unfinished_check_reviews(member)) + len(referrals.referrals_open_to(member)),
        "held_back": sum(one.submission.case.code in blind for one in still_open),
    }
    return render(request, "casework/review/checks.html", context)


def _to_next(member: Member) -> HttpResponse:
    if review := referrals.start_check_review(by=member):
        return redirect(member.study.url("case-review:check", review.pk))
    return redirect(member.study.url("case-review:checks"))


@study_view(Role.VALIDATOR)
@require_POST
def start(request: HttpRequest, member: Member) -> HttpResponse:
    return _to_next(member)


@study_view(Role.VALIDATOR)
@takes_kept_form
def own_review(request: HttpRequest, member: Member, check_review_id: int) -> HttpResponseBase:
    """The desk, with the submission to read and the verdict's form beside the records."""
    review = get_object_or_404(CheckReview, validator=member, pk=check_review_id)
    referral, submission, case = review.referral, review.referral.submission, review.referral.submission.case
    if case.code in blind_codes(member):
        raise Refused(f"You may have to solve {case.code} blind, and this page would give its answer away.")
    form = _VerdictForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals(form):
            passed, note = form.cleaned_data["passed"] == "yes", form.cleaned_data["note"]
            referrals.hand_in_check_review(review=review, passed=passed, note=note, by=member)
            messages.success(request, "Handed in your verdict.")
            return _to_next(member) if "next" in request.POST else redirect(member.study.url("case-review:checks"))
    documents = submission.files.order_by("path")[: 0 if request.GET else _MOST_SHOWN_FILES]
    context = {
        "review": review,
        "referral": referral,
        "form": form,
        "documents": [(file.path, stored_document(file.path, file.blob_id)) for file in documents],
        "explanation": explanation_of(referral.grade.key_id),
    }
    back, panel = member.study.url("case-review:checks"), "casework/review/_verdict.html"
    desk = Desk(back, "Checks", submission=submission, panel=panel, context=context)
    return desk_page(request, desk) if form.is_bound else serve_desk(request, desk)


@study_view(Role.VALIDATOR, Role.LEAD)
@require_POST
def free(request: HttpRequest, member: Member, check_review_id: int) -> HttpResponse:
    free_seat(review=get_object_or_404(CheckReview, validator__study=member.study, pk=check_review_id), by=member)
    messages.success(request, "The seat is free for another validator.")
    return redirect(member.study.url("case-review:checks"))


@study_view(Role.RESEARCHER)
@takes_kept_form
def dispute(request: HttpRequest, member: Member, submission_id: int) -> HttpResponse:
    submission = get_object_or_404(referrals.counted_submissions(member.study), pk=submission_id)
    case, grade = submission.case, latest_grades([submission.pk]).filter(problem="").first()
    require_keys(member, [case.code])
    results = [result for result in (results_of(grade) if grade else ()) if result.passed is not None]
    form: Any = _DisputeForm(request.POST or None, initial={"check": request.GET.get("check")})
    form.fields["check"].choices = [(one.id, f"{one.id}: {'passed' if one.passed else 'failed'}") for one in results]
    if form.is_valid():
        with refusals(form):
            check_id, reason = form.cleaned_data["check"], form.cleaned_data["reason"]
            referrals.raise_dispute(submission=submission, check_id=check_id, reason=reason, by=member)
            messages.success(request, "Raised the dispute. The grade stands unless both reviewers overturn it.")
            return redirect(member.study.url("case-review:checks"))
    return render(request, "casework/review/dispute.html", {"case": case, "form": form, "grade": grade})
