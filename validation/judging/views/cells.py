"""A validator's cells, the team's progress, and handing a cell in."""

from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from civi.access import study_view
from civi.members import set_roles
from civi.models import Member, Role
from civi.parameters import page_of
from civi.text import counted
from validation.judging import queue
from validation.judging.assigning import sync_assignments
from validation.judging.blinding import open_verdicts
from validation.judging.calibration import still_due
from validation.judging.verdicts import hand_in
from validation.models import PlantedVerdict, Share
from validation.models.verdicts import PASSED

PER_PAGE = 50


@study_view(Role.VALIDATOR, Role.LEAD)
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    roster = sync_assignments(member.study)
    shares = queue.shares_of(member) if member.is_validator else []
    team = member.study.members.filter(Q(pk__in=roster.validators) | Q(shares__assigned__gt=0)).distinct()
    context = {
        "roster": roster,
        "shares": shares,
        "due": still_due(member, roster).first(),
        "progress": queue.progress_of(member),
        "team": [(other, queue.progress_of(other)) for other in team.order_by("name")] if member.is_lead else [],
    }
    return render(request, "judging/queue.html", context)


@study_view(Role.VALIDATOR)
def resume(request: HttpRequest, member: Member) -> HttpResponse:
    """Redirect to the next question in the cell asked for, or else where the validator left off."""
    if due := still_due(member, sync_assignments(member.study)).first():
        return redirect(member.study.url("judging:calibrate", due.pk))
    shares = queue.shares_of(member)
    asked = next((share for share in shares if str(share.cell_id) == request.GET.get("cell")), None)
    share = asked or queue.share_to_resume(member, shares) or next((share for share in shares if share.is_ready), None)
    if share is None:
        return redirect(member.study.url("judging:queue"))
    if assignment := queue.first_unjudged(share):
        return redirect(member.study.url("judging:question", assignment.question_id))
    return redirect(member.study.url("judging:cell", share.cell_id))


@study_view(Role.VALIDATOR)
def cell(request: HttpRequest, member: Member, cell_id: int) -> HttpResponse:
    sync_assignments(member.study)
    share = get_object_or_404(member.shares.select_related("cell__country"), cell=cell_id)
    if request.method == "POST":
        if number := hand_in(validator=member, cell=share.cell):
            messages.success(request, f"You handed in {counted(number, 'verdict')}.")
        return redirect(request.path)

    verdicts = member.verdicts.filter(question__in=queue.in_order(share.pk).values("question"))
    noted = verdicts.filter(~PASSED | ~Q(note="")).select_related("question").order_by("question__page", "question")
    on_copies = _verdicts_on_copies(member, share)
    flagged_copies = sum(bool(verdict.flags) for verdict in on_copies)
    noted_copies = [verdict for verdict in on_copies if verdict.flags or verdict.note]
    context = {
        "share": share,
        "onward": next(
            (other for other in queue.unfinished_from(queue.shares_of(member), cell_id) if other != share), None
        ),
        "last": queue.in_order(share.pk).last(),
        "first": queue.in_order(share.pk).first(),
        "flagged": verdicts.exclude(PASSED).count() + flagged_copies,
        "accepted": verdicts.filter(PASSED).count() + len(on_copies) - flagged_copies,
        "skipped": queue.unjudged(member.pk, share.pk).filter(skipped=True).count(),
        "compared": open_verdicts(member.study).filter(pk__in=verdicts).count(),
        "page": page_of(request, sorted([*noted, *noted_copies], key=_in_queue) if noted_copies else noted, PER_PAGE),
    }
    return render(request, "judging/cell.html", context)


def _verdicts_on_copies(member: Member, share: Share) -> list[PlantedVerdict]:
    copies = queue.in_order(share.pk).filter(planted=True).values("question")
    related = "question__planted_fault", "question__jurisdiction__parent__parent"
    verdicts = list(member.planted_verdicts.filter(question__in=copies).select_related(*related))
    for verdict in verdicts:
        verdict.question = verdict.question.planted_fault.applied_to(verdict.question)
    return verdicts


def _in_queue(verdict: Any) -> tuple[int, int]:
    return verdict.question.page_id, verdict.question_id


@study_view(Role.LEAD)
@require_POST
def replace_validator(request: HttpRequest, member: Member, member_id: int) -> HttpResponse:
    other = get_object_or_404(member.study.members, pk=member_id)
    set_roles(member=other, roles=[role for role in other.roles if role != Role.VALIDATOR], by=member)
    messages.success(request, f"{other.name} is no longer a validator. What they handed in stays.")
    return redirect(member.study.url("judging:queue"))
