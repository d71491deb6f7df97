"""Which verdicts may be read. Everything that shows, counts or exports verdicts starts here.

A verdict opens to others once both verdicts on its question are handed in, and so can no longer change. No role is
exempt, the lead included: whoever could read a lone verdict today might be given its question tomorrow.
"""

from django.db.models import Exists, OuterRef, Q, QuerySet

from civi.models import Member, Study
from validation.models import Verdict

_HANDED_IN = Q(handed_in_at__isnull=False)
_OPEN = _HANDED_IN & Q(
    Exists(Verdict.objects.filter(_HANDED_IN, ~Q(seat=OuterRef("seat")), question=OuterRef("question")))
)


def open_verdicts(study: Study) -> QuerySet[Verdict]:
    """What anyone may read, and all that the command line may."""
    return Verdict.objects.filter(_OPEN, validator__study=study)


def verdicts_visible_to(member: Member) -> QuerySet[Verdict]:
    """The open verdicts, and the member's own, handed in or not."""
    return Verdict.objects.filter(Q(validator=member) | _OPEN, validator__study=member.study_id)
