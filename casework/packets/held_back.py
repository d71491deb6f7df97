"""Which cases no publication may hold. A family's cases, or a contract's tasks, go together."""

from collections.abc import Iterable

from casework.models import Case
from civi.grouping import grouped
from civi.models import Study
from civi.publishing.publishers import Group
from civi.publishing.splits import held_among, items_of

KIND = "cases"


def groups_of(study: Study, cases: Iterable[tuple[str, str, str]]) -> list[Group]:
    """The cases that are held back together, from each case's kind, family and code."""
    disclosed = set(study.disclosures.values_list("code", flat=True))
    return [
        Group(f"{kind}/{family}", codes, kind, not disclosed.isdisjoint(codes))
        for (kind, family), own in grouped(sorted(cases), lambda case: case[:2]).items()
        for codes in [[code for *_, code in own]]
    ]


def held_back_codes(study: Study) -> set[str]:
    """Over all revisions, released or not."""
    if not (splits := list(study.splits.filter(kind=KIND))):
        return set()
    cases = Case.objects.filter(study=study).values_list("kind", "family", "code")
    return items_of(held_among(splits, groups_of(study, cases)))
