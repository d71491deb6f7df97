"""The queue of cases, the reviews of one revision, and agreement."""

from collections import Counter
from typing import Any

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from casework.kinds import KINDS
from casework.models import Case, CaseReview
from casework.packets.blinding import may_read
from casework.packets.standing import Standing, latest_with_standing, standing_of, with_standing
from casework.packets.stored import latest_cases, packet_of
from casework.review.agreement import case_agreement, check_agreement, expert_results
from casework.review.cases import audit_case, cases_open_to, first_grade, reviews_readable_by
from civi.access import study_view
from civi.models import Member, Role
from civi.parameters import page_of

_FILTERS = {
    "waiting": ("Awaiting review", [Standing.WAITING]),
    "accepted": ("Accepted", [Standing.ACCEPTED]),
    "excluded": ("Excluded", [Standing.FLAGGED, Standing.UNSOUND]),
    "labelled": ("Not reviewed here", [Standing.LABELLED]),
}


@study_view(Role.RESEARCHER, Role.VALIDATOR)
def queue(request: HttpRequest, member: Member) -> HttpResponse:
    study, show = member.study, request.GET.get("show", "")
    handed_in = Count("reviews", filter=Q(reviews__handed_in_at__isnull=False))
    cases = list(latest_with_standing(study).annotate(handed_in=handed_in))
    counts = Counter(map(standing_of, cases))
    queued, optional = cases_open_to(member)
    own = CaseReview.objects.filter(validator=member, case__in=latest_cases(study)).select_related("case")
    context = {
        "page": page_of(request, [c for c in cases if show not in _FILTERS or standing_of(c) in _FILTERS[show][1]]),
        "total": len(cases),
        "show": show,
        "filters": [(name, label, sum(counts[one] for one in group)) for name, (label, group) in _FILTERS.items()],
        "queued": queued,
        "open": {case.pk for case in queued + optional},
        "unfinished": own.filter(handed_in_at=None).select_related("solution__draft"),
        "reviewed": set(own.exclude(handed_in_at=None).values_list("case", flat=True)),
    }
    return render(request, "casework/review/queue.html", context)


@study_view(Role.RESEARCHER, Role.VALIDATOR)
def case_reviews(request: HttpRequest, member: Member, case_id: int) -> HttpResponse:
    case = get_object_or_404(member.study.cases, pk=case_id)
    readable, criteria = may_read(member)(case.code), KINDS[case.kind].review_criteria
    tested = _tested(case, with_scripts="scripts" in request.GET) if readable else {}
    revisions = list(with_standing(member.study.cases.filter(code=case.code)).order_by("-revision"))
    opened = set(reviews_readable_by(member).filter(case=case).values_list("pk", flat=True)) if readable else ()
    seats = []
    for review in case.reviews.select_related("validator", "solution__draft").order_by("seat"):
        seats.append({"pk": review.pk, "validator": review.validator, "handed_in_at": review.handed_in_at})
        if review.pk in opened and review.handed_in_at and (grade := first_grade(review.solution)):
            flags = [criteria.get(name, name) for name in review.flags]
            seats[-1] |= {"review": review, "grade": grade, "flags": flags}
    context = {
        "case": revisions[revisions.index(case)],
        "revisions": revisions,
        "seats": seats,
        "readable": readable,
        **tested,
        "may_start": any(case in cases for cases in cases_open_to(member)),
    }
    return render(request, "casework/review/case.html", context)


def _tested(case: Case, *, with_scripts: bool) -> dict[str, Any]:
    """The checks on its checks. Scripts take a sandbox for each trial, so they run only on request."""
    if not (packet := packet_of(case, with_key=True)).private:
        return {}
    if packet.scripts and not with_scripts:
        return {"has_scripts": True}
    return {"audit": audit_case(case)}


@study_view(Role.RESEARCHER, Role.VALIDATOR)
def agreement(request: HttpRequest, member: Member) -> HttpResponse:
    study, readable = member.study, may_read(member)
    tables = [(Case.Kind(kind).label, case_agreement(study, kind)) for kind in KINDS]
    tables.append(("Checks of submissions", [tally for tally in check_agreement(study) if tally.agreed.n]))
    experts = expert_results(study)
    failing = [results for results in experts if results.failed or results.gave_up]
    shown_failing = [results for results in failing if readable(results.case.code)]
    context = {
        "tables": [(caption, tallies) for caption, tallies in tables if tallies and tallies[0].agreed.n],
        "solutions": sum(results.solutions for results in experts),
        "clean": sum(results.clean for results in experts),
        "gave_up": sum(results.gave_up for results in experts),
        "failing": shown_failing,
        "withheld": len(failing) - len(shown_failing),
    }
    return render(request, "casework/review/agreement.html", context)
