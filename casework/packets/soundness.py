"""Keeping the outcome of the checks on the checks, and warning of cases that fail them."""

from collections.abc import Collection, Iterable

from casework.checks import Audit
from casework.models import Case, KeyAudit, KeyFile
from casework.packet_format.packet import Packet
from casework.packets.auditing import audit_packet
from casework.packets.storing import Added
from civi.files.problems import listed
from civi.models import Study
from civi.text import counted


def audit_unscripted(packets: Iterable[Packet]) -> dict[str, Audit]:
    """The audits of packets without scripts, by code.

    Scripts take a sandbox for each trial, and whoever brings them may not be allowed to add one.
    """
    return {packet.code: audit_packet(packet) for packet in packets if packet.private and not packet.scripts}


def store_audits(added: Iterable[Added], audits: dict[str, Audit]) -> None:
    rows = [KeyAudit(key_id=one.case.pk, sound=audits[one.case.code].sound) for one in added if one.case.code in audits]
    KeyAudit.objects.bulk_create(rows, 500, update_conflicts=True, update_fields=["sound"], unique_fields=["key"])


def soundness_warnings(study: Study, cases: Collection[Case]) -> list[str]:
    """About those whose checks are unsound, or have scripts that were never tested. They quote no key."""
    unsound = KeyAudit.objects.filter(key__case__study=study, sound=False)
    untested = KeyFile.objects.filter(key__case__study=study, key__audit=None, path__endswith=".py")
    warnings = []
    for rows, text in (
        (unsound, "The checks of {} are unsound, so wrong work may pass or right work fail: {}. See why"),
        (untested, "The check scripts of {} have not been tested here: {}. Test them"),
    ):
        ids = set(rows.values_list("key", flat=True))
        if codes := sorted(case.code for case in cases if case.pk in ids):
            found = text.format(counted(len(codes), "case"), listed(codes))
            warnings.append(f"{found} under Case review, or with `civi cases check`.")
    return warnings
