"""What a person does at the desk: type, upload, spend time and hand in."""

import hashlib
import json
import time
from collections.abc import Iterable, Mapping
from typing import Any

from django.contrib.humanize.templatetags.humanize import intcomma
from django.db import transaction
from django.utils.translation import gettext, gettext_noop

from casework.checks import LARGEST_FILE
from casework.desk._answers import Reading, fields_for
from casework.grading.erasing import erase_submission
from casework.grading.submitting import freeze_submission
from casework.grading.tasks import start_grading
from casework.models import Case, Draft, Submission
from casework.packet_format.paths import path_fault, printable, tidy_path
from civi.blobs import Source, discard_blobs, store_blob
from civi.errors import Refused
from civi.models import Member, Study
from civi.outbox import advance_version
from civi.translations import is_translated

_MOST_FILES = 30
_MOST_CHARACTERS = 1_000_000
_HANDED_IN = gettext_noop("This case has been handed in, so its answer can no longer change.")
_CONFLICT = gettext_noop("You have since changed the same field in another tab or on another device.")


def _lock(draft: Draft, *, even_if_ended: bool = False) -> None:
    """Locks its row and reads it again."""
    if not (stored := Draft.objects.select_for_update(no_key=True).filter(pk=draft.pk).values().first()):
        raise Refused(gettext("This work has been deleted."))
    vars(draft).update(stored)
    if draft.submission_id and not even_if_ended:
        raise Refused(gettext(_HANDED_IN))


def _case(draft: Draft) -> Case:
    if not draft.case:
        raise Refused("This case is only being tried, so nothing can be handed in.")
    return draft.case


@transaction.atomic
def save_fields(
    *, draft: Draft, fields: Mapping[str, str], version: int | None = None, next_version: int | None = None
) -> None:
    """Stores the form as it is typed, readable or not. Raises `Outdated` if it changed since `version`."""
    filled = {name: text for name, text in fields.items() if text}
    if sum(map(len, filled.values())) > _MOST_CHARACTERS:
        message = gettext("An answer may have at most %s characters. Upload long text as a file.")
        raise Refused(message % intcomma(_MOST_CHARACTERS))
    _lock(draft, even_if_ended=True)
    unchanged = filled == draft.fields
    if draft.submission_id and not unchanged:
        raise Refused(gettext(_HANDED_IN))
    draft.version = advance_version(
        draft.version, seen=version, proposed=next_version, unchanged=unchanged, conflict=gettext(_CONFLICT)
    )
    draft.fields = filled
    draft.save(update_fields=["fields", "version"])


def save_answer(*, draft: Draft, answer: dict[str, Any]) -> None:
    """Fills in the form with an answer."""
    save_fields(draft=draft, fields=fields_for(_case(draft).schema, answer))


@transaction.atomic
def record_time(*, draft: Draft, periods: Iterable[tuple[float, float]]) -> None:
    """Adds periods at work, in seconds since 1970. What overlaps, as from two tabs or a repeat, counts once."""
    _lock(draft, even_if_ended=True)
    if draft.submission_id:
        return
    first, now = draft.created_at.timestamp(), time.time()
    merged: list[list[float]] = []
    for start, end in sorted([*draft.periods, *([max(start, first), min(end, now)] for start, end in periods)]):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        elif start < end:
            merged.append([start, end])
    draft.periods, draft.seconds = merged, sum(end - start for start, end in merged)
    draft.save(update_fields=["periods", "seconds"])


def _file_path(name: str) -> str:
    path = tidy_path(name.strip()).removeprefix("outbox/")
    if fault := path_fault(path):
        if is_translated():
            raise Refused(gettext("“%s” cannot be a file’s name. Choose a short and plain one.") % printable(name))
        raise Refused(f"“{printable(name)}” cannot be a file’s name: {fault.replace('packet’s folder', 'outbox')}")
    return path


def _check_place(draft: Draft, path: str, *, leaving: str) -> None:
    others = list(draft.files.exclude(path=leaving).values_list("path", flat=True))
    if len(others) >= _MOST_FILES:
        raise Refused(gettext("You can hand in at most %d files.") % _MOST_FILES)
    if any(f"{path}/".startswith(f"{other}/") or other.startswith(f"{path}/") for other in others):
        raise Refused(gettext("Another file or folder is named “%s”.") % path)


@transaction.atomic
def add_file(*, draft: Draft, name: str, content: Source) -> None:
    """Add a file to the draft. It takes the place of a file with the same name."""
    _lock(draft)
    path = _file_path(name)
    _check_place(draft, path, leaving=path)
    replaced = list(draft.files.filter(path=path).values_list("blob", flat=True))
    file, _ = draft.files.update_or_create(path=path, defaults={"blob_id": store_blob(content)})
    if file.blob.size > LARGEST_FILE:
        raise Refused(gettext("A file may have at most %d MB.") % (LARGEST_FILE // 1024**2))
    discard_blobs(replaced)


@transaction.atomic
def rename_file(*, draft: Draft, path: str, name: str) -> None:
    _lock(draft)
    new = _file_path(name)
    _check_place(draft, new, leaving=path)
    if not draft.files.filter(path=path).update(path=new):
        raise Refused(gettext("“%s” has been removed or renamed.") % printable(path))


@transaction.atomic
def remove_file(*, draft: Draft, path: str) -> None:
    _lock(draft)
    blobs = list(draft.files.filter(path=path).values_list("blob", flat=True))
    draft.files.filter(path=path).delete()
    discard_blobs(blobs)


def digest_of(draft: Draft) -> str:
    """Identifies its fields and files, so that what is handed in is what the person last checked."""
    files = sorted(draft.files.values_list("path", "blob"))
    return hashlib.sha256(json.dumps([draft.pk, draft.fields, files], sort_keys=True).encode()).hexdigest()


def finished_work(draft: Draft, schema: dict[str, Any], checked: str | None = None) -> tuple[Any, dict[str, str]]:
    """Its answer, and the hash of each upload. Refuses a wrong format, or work whose `digest_of` is not `checked`."""
    if checked not in (None, digest_of(draft)):
        raise Refused(gettext("Your answer has changed in another tab or on another device. Check it again."))
    reading = Reading(schema, draft.fields)
    if obstacles := reading.obstacles():
        raise Refused(" ".join(f"{one.label}: {one.text}".removeprefix(": ") for one in obstacles))
    return reading.answer, dict(draft.files.values_list("path", "blob"))


@transaction.atomic
def hand_in(*, draft: Draft, by: Member | None = None, checked: str | None = None, grade: bool = True) -> Submission:
    """Checks the format only, freezes the submission and queues its grading."""
    Study.lock(_case(draft).study_id)  # Before the draft, as a withdrawal does.
    _lock(draft)
    answer, files = finished_work(draft, _case(draft).schema, checked)
    return _end(draft, freeze_submission(case=_case(draft), answer=answer, files=files), by, grade)


@transaction.atomic
def give_up(*, draft: Draft, by: Member | None = None, grade: bool = True) -> Submission:
    """Ends the work with nothing handed in, which is graded `incomplete`, as for a model that stops."""
    Study.lock(_case(draft).study_id)
    _lock(draft)
    return _end(draft, freeze_submission(case=_case(draft), ending=Submission.Ending.STOPPED), by, grade)


def _end(draft: Draft, submission: Submission, by: Member | None, grade: bool) -> Submission:
    draft.submission = submission
    draft.save(update_fields=["submission"])
    if grade:
        start_grading(study=_case(draft).study, submissions=[submission.pk], by=by, label="Grade people’s submissions")
    return submission


@transaction.atomic
def discard_draft(*, draft: Draft) -> None:
    """Deletes it with its uploads, its submission and that submission's grades. Delete what refers to it first."""
    _lock(draft, even_if_ended=True)
    blobs, submission = list(draft.files.values_list("blob", flat=True)), draft.submission
    draft.files.all().delete()
    draft.delete()
    if submission:
        erase_submission(submission=submission)
    discard_blobs(blobs)
