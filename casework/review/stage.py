"""What review adds to the foundation."""

from collections import Counter

from casework.models import CaseReview
from casework.packets.standing import Standing, latest_with_standing, standing_of
from casework.packets.stored import latest_cases
from casework.review._seats import validators_of
from casework.review.cases import cases_open_to
from casework.review.referrals import open_referrals, referrals_open_to, unfinished_check_reviews
from civi import registry
from civi.models import Member, Role
from civi.registry import Card, NextAction, Section, Stage
from civi.reviewing import SEATS
from civi.text import counted


def register() -> None:
    registry.sections.append(Section(420, "Cases", "Case review", "case-review:queue", benchmark="cases"))
    registry.stages.append(Stage(110, _describe, benchmark="cases"))


def _describe(member: Member) -> tuple[Card, list[NextAction]]:
    study = member.study
    counts = Counter(map(standing_of, latest_with_standing(study)))
    accepted, waiting = counts[Standing.ACCEPTED], counts[Standing.WAITING]
    excluded = counts[Standing.FLAGGED] + counts[Standing.UNSOUND]
    parts = {"awaiting review": waiting, "excluded": excluded, "not reviewed here": counts[Standing.LABELLED]}
    detail = ", ".join(f"{number:,} {what}" for what, number in parts.items() if number) or "Two experts to a case"
    figure = f"{accepted:,} accepted" if accepted + waiting + excluded else "None yet"
    card = Card("Review", figure, detail, "case-review:queue", accepted + excluded, accepted + excluded + waiting)

    actions = _reviewing(member) if member.is_validator else []
    if member.is_lead and len(validators_of(study)) < SEATS and (waiting or open_referrals(study)):
        detail = "Cases and manual checks each need two, who work blind to each other."
        actions.append(NextAction(Role.LEAD, "Invite two validators", detail, "Invite", study.url("members")))
    if excluded:
        title, url = f"Repair {counted(excluded, 'excluded case')}", f"{study.url('case-review:queue')}?show=excluded"
        detail = "A repair is a new revision, and needs two fresh reviews."
        actions.append(NextAction(Role.RESEARCHER, title, detail, "See why", url, can_wait=True))
    return card, actions


def _reviewing(member: Member) -> list[NextAction]:
    study, actions = member.study, []
    own = CaseReview.objects.filter(validator=member, handed_in_at=None, case__in=latest_cases(study))
    if review := own.select_related("case").first():
        title, url = f"Finish your review of {review.case.code}", study.url("case-review:review", review.pk)
        actions.append(NextAction(Role.VALIDATOR, title, "Your work so far is saved.", "Continue", url))
    if queued := len(cases_open_to(member)[0]):
        title, detail = f"Review {counted(queued, 'case')}", "Solve each without its key, and then judge it."
        actions.append(NextAction(Role.VALIDATOR, title, detail, "Review", study.url("case-review:queue")))
    if checks := len(unfinished_check_reviews(member)) + len(referrals_open_to(member)):
        title, detail = f"Judge {counted(checks, 'check')}", "Manual checks and disputed grades need two reviewers."
        actions.append(NextAction(Role.VALIDATOR, title, detail, "Judge", study.url("case-review:checks")))
    return actions
