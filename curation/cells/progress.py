"""How far each cell is: its counts, its problems and who has signed it off as it now stands."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Count, F, Q, Sum

from civi.models import Member, Study
from curation.models import Cell, Duplicate, Page, SignOff
from curation.models.pages import IN_PLAY, NEEDS_FETCHING


@dataclass(frozen=True)
class Signature:
    curator: Member
    signed_at: datetime | None = None
    stands: bool = False


@dataclass
class Progress:
    cell: Cell
    study: Study
    by_status: dict[str, int] = field(default_factory=lambda: dict.fromkeys(Page.Status.values, 0))
    repeats: int = 0
    problems: int = 0
    unfetched: int = 0
    fingerprint: str = ""
    assigned: list[Member] = field(default_factory=list)
    signatures: list[Signature] = field(default_factory=list)
    """The assigned curators'; where nobody is assigned, those of whoever signed."""

    @property
    def pages(self) -> int:
        return sum(self.by_status.values())

    @property
    def pool(self) -> int:
        """A page that is in the study twice, through a redirect, counts once."""
        return self.pages - self.repeats

    @property
    def selected(self) -> int:
        return self.by_status[Page.Status.SELECTED]

    @property
    def undecided(self) -> int:
        return self.by_status[Page.Status.CANDIDATE]

    @property
    def misses(self) -> list[str]:
        misses = []
        if self.pool < self.study.pool_target:
            misses.append(f"the pool has {self.pool:,} of {self.study.pool_target:,} candidates")
        if self.selected != self.study.pages_per_cell:
            misses.append(f"{self.selected:,} selected against a target of {self.study.pages_per_cell:,}")
        return misses

    @property
    def signers(self) -> list[Member]:
        return [signature.curator for signature in self.signatures if signature.stands]

    @property
    def signed_off(self) -> bool:
        return len(self.signers) >= max(len(self.assigned), 1)

    @property
    def reopened(self) -> bool:
        return not self.signed_off and any(signed.signed_at and not signed.stands for signed in self.signatures)

    def awaits(self, member: Member) -> bool:
        return member not in self.signers and (member in self.assigned or not self.assigned)


def has_problem(study: Study) -> Q:
    """A page still in play whose text could not be got, is missing though selected, or repeats another in play."""
    duplicated = Duplicate.objects.filter(study=study).exclude(other__status=Page.Status.REJECTED).values("page")
    faulty = ~Q(problem="") | Q(status=Page.Status.SELECTED, snapshot=None) | Q(pk__in=duplicated)
    return faulty & IN_PLAY


def progress_of(study: Study, cells: Sequence[Cell]) -> list[Progress]:
    progress = {cell.pk: Progress(cell, study) for cell in cells}
    repeats = Duplicate.objects.filter(study=study, similarity=None, page__gt=F("other")).values("page")
    groups = Page.objects.filter(cell__in=list(progress)).values_list("cell", "status").order_by("cell", "status")
    contents = defaultdict(list)
    for cell_id, status, problems, unfetched, repeated, count, *sums in groups.annotate(
        problems=Count("pk", filter=has_problem(study)),
        unfetched=Count("pk", filter=NEEDS_FETCHING),
        repeats=Count("pk", filter=Q(pk__in=repeats)),
        count=Count("pk"),
        page_ids=Sum("pk"),
        snapshot_ids=Sum("snapshot"),
        institution_ids=Sum("institution"),
    ):
        progress[cell_id].by_status[status] = count
        progress[cell_id].problems += problems
        progress[cell_id].unfetched += unfetched
        progress[cell_id].repeats += repeated
        contents[cell_id].append((status, count, *[int(total or 0) for total in sums]))
    for cell in cells:
        # Curators' actions raise the revision. The sums catch imports and new snapshots, whose ids only ever grow.
        state = (cell.revision, study.pages_per_cell, study.pool_factor, sorted(contents[cell.pk]))
        progress[cell.pk].fingerprint = hashlib.sha256(repr(state).encode()).hexdigest()
    _add_signatures(progress)
    return list(progress.values())


def _add_signatures(progress: dict[int, Progress]) -> None:
    assignments = Cell.curators.through.objects.filter(cell__in=list(progress)).select_related("member")
    for assignment in assignments.order_by("member__name"):
        progress[assignment.cell_id].assigned.append(assignment.member)
    signed: dict[int, dict[Member, Signature]] = defaultdict(dict)
    for sign_off in SignOff.objects.filter(cell__in=list(progress)).select_related("curator").order_by("pk"):
        stands = sign_off.fingerprint == progress[sign_off.cell_id].fingerprint
        signed[sign_off.cell_id][sign_off.curator] = Signature(sign_off.curator, sign_off.signed_at, stands)
    for pk, cell in progress.items():
        cell.signatures = [signed[pk].get(curator, Signature(curator)) for curator in cell.assigned or signed[pk]]
