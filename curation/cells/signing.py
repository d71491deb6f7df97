"""Assigning cells to curators, and signing them off."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from civi.audit import record
from civi.errors import Refused
from civi.models import Member
from curation.cells.progress import progress_of
from curation.models import Cell, SignOff


def mark_changed(*cell_ids: int) -> None:
    """Reopens the cells' sign-offs."""
    Cell.objects.filter(pk__in=cell_ids).update(revision=F("revision") + 1)


@transaction.atomic
def assign(*, cell: Cell, add: Collection[Member] = (), remove: Collection[Member] = (), by: Member | None) -> None:
    """Takes changes rather than the whole list, so that two leads at once both have their way."""
    for curator in add:
        if curator.study_id != cell.study_id or not curator.may_curate:
            raise Refused(f"{curator.name} is not a curator of this study.")
    cell.curators.add(*add)
    cell.curators.remove(*remove)
    for verb, curators in (("Assigned {} to", add), ("Took {} off", remove)):
        if curators:
            summary = f"{verb.format(', '.join(curator.name for curator in curators))} {cell}"
            record(cell.study, by, "cell.assigned", summary, cell=cell.pk)


def release_cells(member: Member) -> None:
    """Take a member off their cells. No cell waits for the sign-off of someone who can no longer give it."""
    if not member.may_curate:
        member.assigned_cells.clear()


@transaction.atomic
def sign_off(*, cell: Cell, seen: str, shortfall: str = "", by: Member) -> None:
    """`seen` is the fingerprint of the cell as the curator saw it. Another `shortfall` is itself a change."""
    cell = Cell.objects.select_for_update(no_key=True).get(pk=cell.pk)
    [progress] = progress_of(cell.study, [cell])
    if progress.assigned and by not in progress.assigned:
        raise Refused("Only the curators assigned to this cell sign it off.")
    shortfall = shortfall.strip().replace("\r\n", "\n") if progress.misses else ""
    if by in progress.signers and shortfall == cell.shortfall:
        return
    if seen != progress.fingerprint:
        raise Refused("The cell changed while you had it open. Look it over, then sign off again.")
    if progress.misses and not shortfall:
        raise Refused(f"Say why the cell misses its target: {' and '.join(progress.misses)}.")
    if shortfall != cell.shortfall:
        cell.shortfall, cell.revision = shortfall, cell.revision + 1
        cell.save(update_fields=["shortfall", "revision"])
        [progress] = progress_of(cell.study, [cell])
    signed = {"fingerprint": progress.fingerprint, "signed_at": timezone.now()}
    SignOff.objects.update_or_create(cell=cell, curator=by, defaults=signed)
    summary = f"Signed off {cell} with {progress.selected:,} selected from {progress.pool:,}"
    record(cell.study, by, "cell.signed", summary + (f": {shortfall}" if shortfall else ""), cell=cell.pk)


@transaction.atomic
def withdraw_sign_off(*, cell: Cell, by: Member) -> None:
    if cell.sign_offs.filter(curator=by).delete()[0]:
        record(cell.study, by, "cell.unsigned", f"Withdrew their sign-off of {cell}", cell=cell.pk)
