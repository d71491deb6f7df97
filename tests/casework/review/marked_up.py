"""Drafts and reviews in the study that tests/whole_app opens every screen on."""

from django.core.files.uploadedfile import SimpleUploadedFile

from casework.authoring.drafts import add_records, save_typed, start_repair
from casework.grading.submitting import freeze_submission
from casework.grading.tasks import grade_now
from casework.review.referrals import raise_dispute, start_check_review
from tests.casework.authoring.writing import add
from tests.casework.factories import CHECKS, REFERENCE, add_case
from tests.casework.review.experts import review, solve


def add_reviews(study, marked):
    """The draft is the lead's, and the unfinished reviews are the first validator's."""
    key = {"explanation.md": marked("Because").encode()}
    lead, (first, second) = study.members.get(is_lead=True), study.members.filter(is_validator=True).order_by("pk")
    checks = [CHECKS[0], CHECKS[1] | {"description": marked("Net")}]
    flagged, begun = (
        add_case(study, code=code, validated=False, title=marked(code), checks=checks, private=key)
        for code in ("flagged", "begun")
    )
    review(flagged, first, "solvable", answer=REFERENCE | {"amount": 1}, note=marked("Unclear"))
    review(flagged, second)
    draft = start_repair(case=flagged, by=lead)
    save_typed(draft=draft, typed={"body": marked("Pay"), "f2-label": marked("Amount"), "f2-unit": marked("Unit")})
    add(draft, "text", label=marked("Payee"), answer=marked("Pay"))
    add_records(draft=draft, uploads=[SimpleUploadedFile("'><b id=x>.txt", b"Record")])
    submission = freeze_submission(case=flagged, answer=REFERENCE | {"amount": 1})
    grade_now(submission)
    raise_dispute(submission=submission, check_id="amount", reason=marked("Too strict"), by=lead)
    return {
        "case_draft_id": draft.pk,
        "review_id": solve(begun, first).pk,
        "check_review_id": start_check_review(by=first).pk,
        ("case-review:dispute", "submission_id"): submission.pk,
        ("authoring:repair", "case_id"): flagged.pk,
        ("case-review:case", "case_id"): flagged.pk,
    }
