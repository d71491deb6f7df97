"""Starting, changing and finishing a draft of a case."""

import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from casework.authoring._building import EXAMPLES, Built, build
from casework.authoring._items import TYPES, Item, unused_name
from casework.authoring._loading import has_email, load
from casework.checks import Audit
from casework.models import Case, CaseDraft, CaseDraftFile, CaseReview, KeyAudit
from casework.packet_format.limits import check_packet_size
from casework.packet_format.packet import PRIVATE, File, Files
from casework.packet_format.paths import folded, path_fault
from casework.packets.blinding import may_read
from casework.packets.stored import latest_cases, packet_of
from casework.packets.storing import add_packets
from casework.packets.validating import validate_packet
from casework.review.cases import audit_of
from civi.blobs import read_blob, store_blob
from civi.errors import Refused
from civi.models import Member, Role, Study
from civi.outbox import advance_version
from civi.permissions import Forbidden, require_role
from civi.text import clean

_MOST_ITEMS, _MOST_COLUMNS, _FIRST_COLUMNS = 200, 20, 2
_ROLES = (Role.RESEARCHER, Role.VALIDATOR)


def start_draft(*, by: Member) -> CaseDraft:
    require_role(by, *_ROLES, what="Writing a case")
    return by.case_drafts.create()


@transaction.atomic
def start_repair(*, case: Case, by: Member) -> CaseDraft:
    """A draft of the case's latest revision, or the one that the member has open."""
    require_role(by, *_ROLES, what="Repairing a case")
    Study.lock(by.study_id)
    base = latest_cases(by.study).get(code=case.code)
    if base.kind != Case.Kind.OFFICE:
        raise Refused("Only an office assignment can be repaired here. Data analysis cases are made again from data.")
    if not may_read(by)(base.code):
        raise Forbidden(f"A repair shows the key of {base.code}. Review its latest revision first.")
    if CaseReview.objects.filter(case=base, validator=by, handed_in_at=None).exists():
        raise Refused(f"Hand in your review of {base.code} before you repair it.")
    if draft := by.case_drafts.filter(base=base, closed_at=None).first():
        return draft
    packet = packet_of(base, with_key=True)
    items, typed = load(packet)
    draft = by.case_drafts.create(base=base, items=items, typed=typed)
    files = Files(packet.files).hashes | {
        PRIVATE + path: sha256 for path, sha256 in Files(packet.private).hashes.items() if path.startswith("reference/")
    }
    if has_email(packet):
        del files[packet.assignment]
    CaseDraftFile.objects.bulk_create(CaseDraftFile(draft=draft, path=p, blob_id=blob) for p, blob in files.items())
    return draft


@contextmanager
def _changing(draft: CaseDraft) -> Iterator[None]:
    with transaction.atomic():
        draft.refresh_from_db(from_queryset=CaseDraft.objects.select_for_update())
        if draft.closed_at:
            raise Refused(f"This draft was {'sent for review' if draft.stored_as_id else 'put away'}, so it is closed.")
        yield
        draft.changed_at = timezone.now()
        draft.save()


def save_typed(
    *, draft: CaseDraft, typed: Mapping[str, str], seen: int | None = None, proposed: int | None = None
) -> None:
    """Stores the text of these inputs, valid or not. `seen` and `proposed` are the outbox's versions."""
    with _changing(draft):
        now = {name: clean(text).replace("\r\n", "\n") for name, text in typed.items()}
        changes = {name: text for name, text in now.items() if text != draft.typed.get(name, "")}
        conflict = "You changed this draft in another tab or on another device."
        draft.version = advance_version(
            draft.version, seen=seen, proposed=proposed, unchanged=not changes, conflict=conflict
        )
        draft.typed |= changes


def add_item(*, draft: CaseDraft, kind: str) -> str:
    """Returns the new item's id."""
    if kind not in TYPES:
        raise Refused("Choose what to add.")
    if kind == "script":
        require_role(draft.author, Role.LEAD, what="Adding a script")
    with _changing(draft):
        if len(draft.items) >= _MOST_ITEMS:
            raise Refused(f"A case written here may have at most {_MOST_ITEMS} fields and checks.")
        item: Item = {"id": f"f{len(draft.items) + 1}", "type": kind}
        draft.items.append(item | {"columns": _FIRST_COLUMNS} if kind == "table" else item)
    return item["id"]


def change_item(*, draft: CaseDraft, item_id: str, change: str) -> None:
    """`change` is remove, restore, up or add-column. A removed item keeps what was typed in it."""
    with _changing(draft):
        items = draft.items
        if (at := next((at for at, item in enumerate(items) if item["id"] == item_id), None)) is None:
            raise Refused("This draft has no such field.")
        if change in ("remove", "restore"):
            items[at]["removed"] = change == "remove"
        elif change == "up" and (above := [n for n in range(at) if not items[n].get("removed")]):
            items.insert(above[-1], items.pop(at))
        elif change == "add-column" and "columns" in items[at]:
            if items[at]["columns"] >= _MOST_COLUMNS:
                raise Refused(f"A table may have at most {_MOST_COLUMNS} columns.")
            items[at]["columns"] += 1


def add_records(*, draft: CaseDraft, uploads: list[UploadedFile]) -> None:
    """Each replaces the one record that has its name, or else goes in records/."""
    paths = [path for path in draft.files.values_list("path", flat=True) if not path.startswith(EXAMPLES)]
    files = {}
    for upload in uploads:
        name = unicodedata.normalize("NFC", upload.name or "")
        same = [path for path in paths if folded(PurePosixPath(path).name) == folded(name)]
        files[same[0] if len(same) == 1 else f"records/{name}"] = upload
    _add_files(draft, files)


def add_example(*, draft: CaseDraft, item_id: str, upload: UploadedFile) -> None:
    """The file that the reference hands in for a document or a rubric, under the name that the item asks for."""
    if not (name := draft.typed.get(f"{item_id}-path", "").strip()):
        raise Refused("Give the name of the file to hand in first, and then upload the example.")
    if (suffix := PurePosixPath(name).suffix.lower()) != PurePosixPath(upload.name or "").suffix.lower():
        raise Refused(f"The example of {name} must be a {suffix or 'similarly named'} file, and {upload.name} is not.")
    _add_files(draft, {EXAMPLES + name: upload})


def _add_files(draft: CaseDraft, files: Mapping[str, UploadedFile]) -> None:
    with _changing(draft):
        sizes = dict(draft.files.values_list("path", "blob__size")) | {p: one.size or 0 for p, one in files.items()}
        check_packet_size(draft.title, sizes.values())
        for path, upload in files.items():
            if fault := path_fault(path):
                raise Refused(f"{upload.name}: {fault}")
            draft.files.update_or_create(path=path, defaults={"blob_id": store_blob(upload)})


def remove_file(*, draft: CaseDraft, file_id: int) -> None:
    with _changing(draft):
        draft.files.filter(pk=file_id).delete()


def set_put_away(*, draft: CaseDraft, put_away: bool) -> None:
    open_or_away = CaseDraft.objects.filter(pk=draft.pk, stored_as=None)
    open_or_away.update(closed_at=timezone.now() if put_away else None)


def built(draft: CaseDraft) -> Built:
    """The draft as a packet, with what is left to do."""
    files = {
        path: File(sha256, size, partial(read_blob, sha256))
        for path, sha256, size in draft.files.values_list("path", "blob", "blob__size")
    }
    base = packet_of(draft.base, with_key=True) if draft.base else None
    taken = map(folded, draft.author.study.cases.values_list("code", flat=True))
    code = base.code if base else unused_name(draft.title, taken, "-")
    result = build(code, draft.items, draft.typed, files, base)
    for item in () if draft.author.is_lead else draft.items:
        if item["type"] == "script" and not item.get("removed"):
            result.problems[f"{item['id']}-code"] = "Script: Only a lead may add one. Remove it."
    if result.has_whole_key:
        try:
            validate_packet(result.packet)
        except Refused as refusal:
            result.problems["add"] = str(refusal).removeprefix(f"{code}/").removeprefix(f"{PRIVATE}checks.json, ")
    return result


def audit_draft(result: Built) -> Audit | None:
    """The audit of the draft's checks, or None while there is no whole key to test."""
    return audit_of(result.packet) if result.has_whole_key else None


def send_for_review(*, draft: CaseDraft, replacing: int | None = None) -> Case:
    """Stores it as a case. `replacing` is the id of a revision after its base that the author chose to replace."""
    by = draft.author
    require_role(by, *_ROLES, what="Writing a case")
    result = built(draft)
    if result.problems:
        raise Refused(f"The case is not finished. {next(iter(result.problems.values()))}")
    if not audit_of(result.packet).sound:
        raise Refused("The case fails the checks on its checks, so it cannot be sent for review yet.")
    with transaction.atomic():
        Study.lock(by.study_id)
        with _changing(draft):
            if built(draft).packet != result.packet:
                raise Refused("The draft changed while it was being checked. Look at it, and send it again.")
            latest = latest_cases(by.study).filter(code=result.packet.code).first()
            if latest and latest.pk not in (draft.base_id, replacing):
                raise Refused(f"{latest.code} has had a new revision since you opened this page. Nothing was sent.")
            [added] = add_packets(study=by.study, packets=[result.packet], by=by)
            if added.outcome == "unchanged":
                raise Refused(f"Nothing differs from revision {added.case.revision}, so there is nothing to send.")
            KeyAudit.objects.create(key_id=added.case.pk, sound=True)
            draft.stored_as, draft.closed_at = added.case, timezone.now()
    return added.case
