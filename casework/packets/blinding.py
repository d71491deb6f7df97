"""Which cases a validator must stay blind to, and which they know already. Both go by code, over all revisions."""

from collections.abc import Callable

from django.db.models import Q

from casework.models import Case, CaseDraft, CaseReview, CheckReview, Solution
from casework.packets.standing import Standing, latest_with_standing
from civi.models import Member, Study


def blind_codes(member: Member) -> set[str]:
    """The cases that this member is solving, or may yet be asked to solve, without the key."""
    if not member.is_validator:
        return set()
    solved = Solution.objects.filter(validator=member, draft__submission__isnull=False).values("case")
    started = CaseReview.objects.filter(validator=member).values("case")
    blind = Q(pk__in=started) | (Q(standing=Standing.WAITING) & ~Q(created_by=member))
    codes = set(latest_with_standing(member.study).filter(blind).exclude(pk__in=solved).values_list("code", flat=True))
    framings = _other_framings(member.study, codes)
    return codes | framings - set(solved.values_list("case__code", flat=True)) if framings else codes


def _other_framings(study: Study, codes: set[str]) -> set[str]:
    """The analysis tasks that share a contract, and so an answer, with any of these."""
    tasks = list(study.cases.filter(kind=Case.Kind.ANALYSIS).values_list("code", "family")) if codes else []
    contracts = {contract for code, contract in tasks if code in codes}
    return {code for code, contract in tasks if contract in contracts} - codes


def has_seen_key(member: Member, case: Case) -> bool:
    """Whether a review has shown them its key, or that of another framing of its contract."""
    seen = seen_codes(member)
    return case.code in seen or case.code in _other_framings(member.study, seen)


def authors_by_code(study: Study) -> dict[str, set[int]]:
    """The members who added any revision, or began a repair, which shows the key."""
    added = study.cases.exclude(created_by=None).values_list("code", "created_by")
    repairing = CaseDraft.objects.filter(base__study=study).values_list("base__code", "author")
    authors: dict[str, set[int]] = {}
    for code, member in (*added, *repairing):
        authors.setdefault(code, set()).add(member)
    return authors


def seen_codes(member: Member) -> set[str]:
    """The cases whose key a review has shown to this member."""
    solved = Solution.objects.filter(validator=member, draft__submission__isnull=False)
    checked = CheckReview.objects.filter(validator=member)
    return {
        *solved.values_list("case__code", flat=True),
        *checked.values_list("referral__submission__case__code", flat=True),
    }


def may_read(member: Member) -> Callable[[str], bool]:
    """Whether the member may read the key of the case with a code, and its reviews, which speak of the key."""
    blind = blind_codes(member)
    if member.may_research:
        return lambda code: code not in blind
    written = {code for code, authors in authors_by_code(member.study).items() if member.pk in authors}
    return ((written | seen_codes(member)) - blind).__contains__
