"""Storing packets as cases, all or nothing."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from django.db import transaction
from django.db.models import F

from casework.models import Case, CaseFile, Key, KeyFile
from casework.packet_format.packet import PRIVATE, File, Files, Packet
from casework.packet_format.paths import folded
from casework.packets.stored import latest_cases, packet_of
from casework.packets.validating import validate_packet
from civi.audit import record
from civi.blobs import store_blobs
from civi.errors import Refused
from civi.files.problems import each, listed
from civi.inserting import insert_rows
from civi.models import Blob, Member, Study
from civi.studies import turn_on_benchmarks

_LABELS = ("title", "function", "family")
_DATA = re.compile(r"(checks|reference|facts)\.json|explanation\.md|reference/.*")
_BATCH_BYTES = 16 * 1024 * 1024


@dataclass(frozen=True)
class Added:
    """What became of one packet."""

    case: Case
    outcome: str
    """One of: added, revised, labelled as not reviewed here, unchanged."""
    changes: tuple[str, ...] = ()
    """How a revision differs from the one before."""

    def __str__(self) -> str:
        changes = f": {', '.join(self.changes)}" if self.changes else ""
        return f"{self.case.code}, revision {self.case.revision} ({self.outcome}{changes})"


def add_packets(*, study: Study, packets: Iterable[Packet], by: Member | None, validated: bool = False) -> list[Added]:
    """A packet that differs from its case's latest revision becomes the next. `validated` labels them all."""
    distinct = _distinct(packets)
    each(distinct, validate_packet)
    with transaction.atomic():
        Study.lock(study.pk)
        turn_on_benchmarks(study, {packet.kind for packet in distinct})
        latest = {folded(case.code): case for case in latest_cases(study).annotate(key_digest=F("key__digest"))}
        added = [_compared(packet, latest.get(folded(packet.code)), study, by, validated) for packet in distinct]
        new = [(packet, one.case) for packet, one in zip(distinct, added, strict=True) if one.case.pk is None]
        for packet, _ in new if by and not by.is_lead else ():
            _refuse_new_scripts(packet, latest.get(folded(packet.code)))
        _store(new)
        for one in added:
            if one.outcome.startswith("labelled"):
                one.case.validated_elsewhere = True
                one.case.save(update_fields=["validated_elsewhere"])
        if codes := [one.case.code for one in added if one.outcome != "unchanged"]:
            record(study, by, "cases.added", f"{summary_of(added)} ({listed(codes)})")
    return added


def summary_of(added: Iterable[Added]) -> str:
    outcomes = Counter(one.outcome for one in added)
    return f"Cases: {', '.join(f'{number:,} {outcome}' for outcome, number in outcomes.items())}"


def _distinct(packets: Iterable[Packet]) -> list[Packet]:
    by_code: dict[str, Packet] = {}
    for packet in packets:
        if by_code.setdefault(folded(packet.code), packet) != packet:
            raise Refused(f"Two different packets have the id “{packet.code}”. Give one another “id” in case.json.")
    return list(by_code.values())


def _compared(packet: Packet, before: Case | None, study: Study, by: Member | None, validated: bool) -> Added:
    """A new revision's case is not saved yet."""
    if before and before.code != packet.code:
        raise Refused(f"The id “{packet.code}” is too like that of the case “{before.code}”. Use that, or another.")
    changes = _changes(before, packet) if before else ()
    if before and not changes:
        is_labelled = validated and not before.validated_elsewhere
        return Added(before, "labelled as not reviewed here" if is_labelled else "unchanged")
    shared = ("code", "kind", *_LABELS, "assignment", "details", "schema_json", "fingerprint")
    case = Case(
        study=study,
        revision=max(packet.revision, before.revision + 1 if before else 1),
        tags=list(packet.tags),
        file_count=len(packet.files),
        validated_elsewhere=validated,
        created_by=by,
        **{name: getattr(packet, name) for name in shared},
    )
    return Added(case, "revised" if before else "added", changes)


def _refuse_new_scripts(packet: Packet, before: Case | None) -> None:
    """A revision may keep the scripts of the one before, if all that they could import is the same too."""
    if (scripts := _scripts(packet)) and not (before and scripts <= _scripts(packet_of(before, with_key=True))):
        raise Refused(f"{packet.code}/{PRIVATE}checks.json has a script check, which only a lead may add or change.")


def _scripts(packet: Packet) -> set[tuple[str, str]]:
    files = Files(packet.private).hashes.items()
    code = {(path, sha256) for path, sha256 in files if path.endswith(".py") or not _DATA.fullmatch(path)}
    return code | {(path, "is run") for path in packet.scripts} if packet.scripts else set()


def _changes(before: Case, packet: Packet) -> tuple[str, ...]:
    changes = []
    if before.fingerprint != packet.fingerprint:
        old, new = dict(before.files.values_list("path", "blob")), Files(packet.files).hashes
        for verb, paths in (
            ("added", new.keys() - old.keys()),
            ("removed", old.keys() - new.keys()),
            ("changed", {path for path in old.keys() & new.keys() if old[path] != new[path]}),
        ):
            changes += [f"{verb} {listed(sorted(paths), 3)}"] if paths else []
        changes += ["changed the schema"] if before.schema_json != packet.schema_json else []
        changes = changes or ["changed the brief"]
    if (old_key := vars(before)["key_digest"] or "") != packet.key_digest:
        changes.append(f"{'added' if not old_key else 'changed' if packet.private else 'removed'} the key")
    changes += [f"changed the {name}" for name in _LABELS if getattr(before, name) != getattr(packet, name)]
    return (*changes, *(["changed the tags"] if tuple(before.tags) != packet.tags else []))


def _store(new: Sequence[tuple[Packet, Case]]) -> None:
    _store_contents(file for p, _ in new for files in (p.files, p.private) for file in Files(files).entries.values())
    Case.objects.bulk_create([case for _, case in new], 500)
    keys = [
        Key(case=case, digest=p.key_digest, file_count=len(p.private), facts=p.facts) for p, case in new if p.private
    ]
    Key.objects.bulk_create(keys, 500)
    for model, owner, part in ((CaseFile, "case_id", "files"), (KeyFile, "key_id", "private")):
        rows = (
            {owner: case.pk, "path": path, "blob_id": sha256}
            for packet, case in new
            for path, sha256 in getattr(packet, part).hashes.items()
        )
        insert_rows(model, [owner, "path", "blob_id"], rows)


def _store_contents(files: Iterable[File]) -> None:
    """Reads only what is not stored yet, and holds little of it in memory at a time."""
    waiting = iter(sorted({file.sha256: file for file in files}.items()))
    while some := dict(islice(waiting, 500)):
        stored = set(Blob.objects.filter(pk__in=some).values_list("pk", flat=True))
        batch, size = [], 0
        for file in (file for file in some.values() if file.sha256 not in stored):
            batch.append(file.read())
            if (size := size + file.size) > _BATCH_BYTES:
                store_blobs(batch)
                batch, size = [], 0
        store_blobs(batch)
