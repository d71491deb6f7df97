"""Choosing the tasks that validators review."""

from django.db import transaction

from casework.models import Case, CaseReview, Key
from casework.packets.labels import set_validated_elsewhere
from casework.packets.standing import Standing, latest_with_standing
from casework.receipts import digest_of
from civi.audit import record
from civi.errors import Refused
from civi.grouping import grouped
from civi.models import Member, Role, Study
from civi.permissions import require_role
from civi.text import counted

SAMPLE_DRAWN = "tasks.sampled"


def undrawn_contracts(study: Study) -> dict[str, list[Case]]:
    """The tasks that await review, by contract, without the contracts whose review has begun."""
    begun = CaseReview.objects.filter(case__study=study).values("case__family")
    tasks = latest_with_standing(study).filter(kind=Case.Kind.ANALYSIS, **{"standing": Standing.WAITING})
    return grouped(tasks.exclude(family__in=begun), lambda case: case.family)


@transaction.atomic
def draw_sample(*, study: Study, size: int, seed: str, by: Member | None) -> str:
    """Leaves `size` contracts to review, and labels the other tasks as not reviewed here. Returns what it did.

    It takes one contract of each capability before a second of any. A contract's framings go together, since the key
    of one is the key of all.
    """
    require_role(by, Role.LEAD, what="Drawing a sample to review")
    Study.lock(study.pk)
    if not (contracts := undrawn_contracts(study)):
        raise Refused("No task awaits a review that has not begun, so there is nothing to draw from.")
    if not 0 <= size <= len(contracts):
        raise Refused(f"A sample can have from 0 to {len(contracts):,} contracts: no more await review.")
    capabilities = dict(Key.objects.filter(case__study=study).values_list("case__family", "facts__capability"))
    shuffled = sorted(contracts, key=lambda contract: digest_of([seed, contract]))
    turns = [pair for names in grouped(shuffled, capabilities.get).values() for pair in enumerate(names)]
    drawn = {contract for _, contract in sorted(turns, key=lambda pair: pair[0])[:size]}
    others = [case for contract, cases in contracts.items() if contract not in drawn for case in cases]
    set_validated_elsewhere(study=study, cases=others, validated=True, by=by)
    codes = sorted(case.code for contract in drawn for case in contracts[contract])
    summary = (
        f"Drew {size:,} of {counted(len(contracts), 'contract')} to review, with the seed “{seed}”: "
        f"{counted(len(codes), 'task')}. Labelled {counted(len(others), 'other task')} as not reviewed here"
    )
    record(study, by, SAMPLE_DRAWN, summary, seed=seed, codes=codes)
    return summary
