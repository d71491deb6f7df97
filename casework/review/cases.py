"""Reviewing a case: take a seat, solve it on the desk, and then judge it."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.utils import timezone

from casework.checks import Audit, Runtime
from casework.grading.tasks import grade_now
from casework.kinds import KINDS
from casework.models import Case, CaseReview, CheckReview, Draft, Grade, KeyAudit, Solution
from casework.packet_format.packet import Packet
from casework.packets.auditing import audit_packet
from casework.packets.blinding import authors_by_code, has_seen_key
from casework.packets.standing import Standing, latest_with_standing
from casework.packets.stored import packet_of
from casework.review._seats import Review, has_left, may_take_seat, require_open, tidy_note, validators_of
from casework.sandboxing import sandbox_backend
from civi.audit import record
from civi.caching import cached
from civi.errors import Refused
from civi.models import Member, Role, Study
from civi.permissions import Forbidden, require_role
from civi.reviewing import SEATS, claim_seat, readable_reviews


def reviews_readable_by(member: Member) -> QuerySet[CaseReview]:
    """Their notes speak of the key, so ask `blinding.may_read` before showing them."""
    return readable_reviews(CaseReview, subject="case", study=member.study, by=member)


def cases_open_to(member: Member) -> tuple[list[Case], list[Case]]:
    """The cases in the member's queue, with those that another has begun first, and those that they may volunteer for.

    This is the one place that decides what is in a queue.
    """
    validators, authors = validators_of(member.study), authors_by_code(member.study)
    seats = Prefetch("reviews", CaseReview.objects.only("case", "validator", "handed_in_at"))
    cases = latest_with_standing(member.study).filter(
        **{"standing__in": [Standing.WAITING, Standing.LABELLED], "is_unsound": False}, key__isnull=False
    )
    queued, optional = [], []
    for case in cases.prefetch_related(seats) if member.is_validator else ():
        if may_take_seat(member, case.reviews.all(), authors.get(case.code, ()), validators):
            if case.reviews.all() or not case.validated_elsewhere:
                queued.append(case)
            elif len(validators) >= SEATS:  # Or one review would keep it out of releases for good.
                optional.append(case)
    return sorted(queued, key=lambda case: not case.reviews.all()), optional


def audit_of(packet: Packet) -> Audit:
    """The checks on its checks. Raises `Refused` if it has a script and no sandbox works, which says nothing of it."""
    if packet.scripts:
        sandbox_backend()
        return audit_packet(packet, Runtime(backend=sandbox_backend))
    slot = "audit", packet.fingerprint, packet.key_digest
    return cached(slot, None, lambda: audit_packet(packet), lambda audit: len(repr(audit)))


def audit_case(case: Case) -> Audit:
    """Audit a case's checks. Also stores whether it is sound, since a case that is not leaves the queues."""
    audit = audit_of(packet_of(case, with_key=True))
    KeyAudit.objects.update_or_create(key_id=case.pk, defaults={"sound": audit.sound})
    return audit


def start_review(*, case: Case, by: Member) -> CaseReview:
    """Gives the validator a seat, or returns the one that they hold."""
    require_role(by, Role.VALIDATOR, what="Reviewing a case")
    if own := case.reviews.filter(validator=by).first():
        return own
    _require_seat(case, by)
    if not KeyAudit.objects.filter(key=case.pk, sound=True).exists() and not audit_case(case).sound:
        raise Refused(f"{case.code} fails the checks on its checks, so it needs a repair before it is reviewed.")
    with transaction.atomic():
        Study.lock(case.study_id)
        others = list(case.reviews.select_related("validator"))
        if own := next((review for review in others if review.validator == by), None):
            return own
        _require_seat(case, by)
        solution = case.solutions.filter(validator=by).first() or case.solutions.create(
            validator=by, draft=Draft.objects.create(case=case), knowledge=_knowledge(case, by)
        )
        return case.reviews.create(validator=by, solution=solution, seat=claim_seat(others, has_left=has_left) or 0)


def _require_seat(case: Case, member: Member) -> None:
    if not any(case in cases for cases in cases_open_to(member)):
        raise Refused(
            f"{case.code} is not open to you. It has its two reviewers or a later revision, "
            "or it is your own and others can review it."
        )


def _knowledge(case: Case, member: Member) -> str:
    if member.pk in authors_by_code(case.study).get(case.code, ()):
        return Solution.Knowledge.AUTHOR
    earlier = case.study.cases.filter(code=case.code, revision__lt=case.revision)
    could_download = member.may_research and (case.validated_elsewhere or earlier.exists())
    return Solution.Knowledge.SEEN if could_download or has_seen_key(member, case) else ""


def first_grade(solution: Solution) -> Grade | None:
    """The grade by the key under review, which a later regrade does not replace. None until it is handed in."""
    if not (submission := solution.draft.submission):
        return None
    grades = submission.grades.exclude(status=Grade.Status.UNSCORED)
    return grades.order_by("pk").first() or grade_now(submission)


@transaction.atomic
def hand_in_review(*, review: CaseReview, flags: Collection[str], note: str = "", by: Member) -> None:
    """`flags` names the criteria that the case does not meet. None accepts it."""
    require_role(by, Role.VALIDATOR, what="Reviewing a case")
    if review.validator != by:
        raise Forbidden("This is another validator’s review.")
    Study.lock(by.study_id)
    require_open(review, by)
    case, draft = review.case, Draft.objects.get(solution=review.solution_id)
    criteria = KINDS[case.kind].review_criteria
    if not draft.submission_id:
        raise Refused("Solve the case on the desk first.")
    if unknown := set(flags) - criteria.keys():
        raise Refused(f"“{min(unknown)}” is no review criterion.")
    if not (note := tidy_note(note)) and flags:
        raise Refused("Say in the note what is wrong, so that it can be repaired.")
    review.flags, review.note = [name for name in criteria if name in flags], note
    review.seconds, review.handed_in_at = draft.seconds, timezone.now()
    review.save()
    record(case.study, by, "case.reviewed", f"Handed in a review of {case.code}, revision {case.revision}")


@transaction.atomic
def free_seat(*, review: Review, by: Member) -> None:
    """Give up a review's seat, as its holder or a lead.

    A solution stays, and is there again if its validator takes a seat once more.
    """
    Study.lock(by.study_id)
    require_open(review, by).delete()
    subject = "a check" if isinstance(review, CheckReview) else review.case.code
    record(by.study, by, "case.seat_freed", f"Freed the seat of {review.validator} in the review of {subject}")
