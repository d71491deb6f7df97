"""Experts' blind reviews of cases, and of single checks of a submission."""

from django.db import models
from django.utils import timezone

from casework.models.cases import Case, Key
from casework.models.desk import Draft
from casework.models.submissions import Grade, Submission
from civi.frozen import Frozen
from civi.models import Member
from civi.models.reviews import BlindReview, seat_constraints


class KeyAudit(models.Model):
    """Whether a key passed the checks on its checks, the last time that they were run."""

    key = models.OneToOneField(Key, models.PROTECT, primary_key=True, related_name="audit")
    sound = models.BooleanField()


class Solution(models.Model):
    """A validator's own work on a case. It stays if they lose their seat, so nobody solves one revision twice."""

    class Knowledge(models.TextChoices):
        AUTHOR = "author", "Wrote, added or repaired this case"
        SEEN = "seen", "May have seen the key before"

    case = models.ForeignKey(Case, models.PROTECT, related_name="solutions", db_index=False)
    validator = models.ForeignKey(Member, models.PROTECT, related_name="+")
    draft = models.OneToOneField(Draft, models.PROTECT, related_name="solution")
    knowledge = models.CharField(max_length=10, choices=Knowledge, blank=True, help_text="Why it is not blind.")

    class Meta:
        constraints = [models.UniqueConstraint(name="solution_once_per_validator", fields=["case", "validator"])]


class CaseReview(BlindReview):
    case = models.ForeignKey(Case, models.PROTECT, related_name="reviews", db_index=False)
    validator = models.ForeignKey(Member, models.PROTECT, related_name="+")
    solution = models.OneToOneField(Solution, models.PROTECT, related_name="review")
    flags = models.JSONField(default=list, help_text="The review criteria that the case does not meet.")

    class Meta:
        constraints = seat_constraints("case_review", subject="case")


class Referral(models.Model):
    """One check of one submission, put to two reviewers because it is manual or its result is disputed."""

    submission = models.ForeignKey(Submission, models.PROTECT, related_name="referrals", db_index=False)
    grade = models.ForeignKey(Grade, models.PROTECT, related_name="+", help_text="As it was when it was referred.")
    check_id = models.TextField()
    basis = models.CharField(max_length=64, help_text="Hash of what the check asks. A changed check is another matter.")
    is_dispute = models.BooleanField(default=False)
    reason = models.TextField(blank=True)
    raised_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    raised_at = models.DateTimeField(default=timezone.now)

    frozen = Frozen(deletable_when="NOT EXISTS (SELECT 1 FROM casework_submission WHERE id = OLD.submission_id)")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="check_referred_once", fields=["submission", "basis", "is_dispute"])
        ]


class CheckReview(BlindReview):
    referral = models.ForeignKey(Referral, models.CASCADE, related_name="reviews", db_index=False)
    validator = models.ForeignKey(Member, models.PROTECT, related_name="+")
    passed = models.BooleanField(null=True)

    # A participant who withdraws takes their submission with them, and so its reviews.
    frozen = Frozen(
        when=BlindReview.frozen.when,
        deletable_when="NOT EXISTS (SELECT 1 FROM casework_referral AS referral, casework_submission AS submission"
        " WHERE referral.id = OLD.referral_id AND submission.id = referral.submission_id)",
    )

    class Meta:
        constraints = seat_constraints("check_review", subject="referral")
