"""Cases as a folder of packets, with or without their keys."""

from collections.abc import Iterator
from dataclasses import replace

from django.db.models import QuerySet

from casework.models import Case, CaseRelease
from casework.packets.held_back import held_back_codes
from casework.packets.stored import latest_cases, packet_of
from casework.packets.writing import packet_files
from civi.models import Study
from civi.tables.zips import Entry


def cases_to_export(study: Study, release: CaseRelease | None, *, public: bool = False) -> QuerySet[Case]:
    """The release's, or else the latest revision of every case. A public export lacks those that are held back."""
    cases = release.cases.all() if release else latest_cases(study)
    return cases.exclude(code__in=held_back_codes(study)) if public else cases


def packet_entries(cases: QuerySet[Case], *, with_keys: bool) -> Iterator[Entry]:
    """The files of the cases' packets. Without keys, no table of keys is read."""
    for case in sorted(cases, key=lambda case: case.code):
        packet = packet_of(case, with_key=with_keys)
        if case.kind == Case.Kind.ANALYSIS and not with_keys:
            packet = replace(packet, family="")  # It is the contract, which tells which tasks share an answer.
        for path, content in packet_files(packet):
            yield f"{case.code}/{path}", [content]
