"""Uploaded files, held for their member alone between the preview and the import."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from civi.blobs import store_blobs
from civi.errors import Refused
from civi.files import background
from civi.files._upload_job import ProcessUpload, discard_files, outcome_of, process
from civi.files.outcomes import Outcome
from civi.files.problems import listed
from civi.jobs import control
from civi.jobs.priority import sleep_uncounted
from civi.jobs.wakeup import wake_workers
from civi.jobs.worker import drain_if_no_worker
from civi.models import Job, Member, Task
from civi.models.uploads import StagedFile, StagedUpload
from civi.packing import pack
from civi.tables import limits

MAX_UPLOAD_BYTES = limits.MAX_FILE_BYTES
KEPT_FOR_SECONDS = 24 * 3600
KEPT_PER_MEMBER = 5
STOPPED = (
    "The work stopped before it could report: the server failed or was restarted. The files are still here. "
    "Preview again to see what is left to import."
)


@dataclass(frozen=True)
class Upload:
    """A handle on one member's upload. A job previews it, and another imports it."""

    member: Member
    token: str

    @property
    def _rows(self) -> QuerySet[StagedUpload]:
        return _uploads_of(self.member).filter(token=self.token)

    @classmethod
    def stage(cls, *, member: Member, files: Sequence[UploadedFile]) -> "Upload":
        if sum(file.size or 0 for file in files) > MAX_UPLOAD_BYTES:
            most = MAX_UPLOAD_BYTES // limits.MEGABYTE
            raise Refused(f"One upload may hold at most {most} MB. Zip the files, or send them in parts.")
        names = [file.name or "file" for file in files]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise Refused(f"Two files are named {twice}. Rename one, or zip their folders.")
        with transaction.atomic():
            _discard(_uploads_of(member)[KEPT_PER_MEMBER - 1 :])
            row = StagedUpload.objects.create(member=member, token=secrets.token_hex(16))
            blobs = zip(names, store_blobs(files), strict=True)
            StagedFile.objects.bulk_create(StagedFile(upload=row, name=name, blob_id=blob) for name, blob in blobs)
        return cls(member, row.token)

    @classmethod
    def unfinished(cls, member: Member) -> list[tuple["Upload", Outcome]]:
        """The uploads that are not imported yet, the latest first."""
        uploads = [cls(member, row.token) for row in _uploads_of(member)]
        return [(upload, outcome) for upload in uploads if (outcome := upload.outcome()) and not outcome.imported]

    @property
    def names(self) -> str:
        return listed(sorted(StagedFile.objects.filter(upload__in=self._rows).values_list("name", flat=True)), 2)

    def outcome(self) -> Outcome | None:
        """Its latest outcome, or None once it has been discarded, and for anyone else's token."""
        row = self._rows.select_related("job").first()
        if not row or not row.job:
            return None
        if (outcome := outcome_of(row)).working:
            if row.job.state != Job.State.RUNNING:
                return replace(outcome, working="", refusals=[STOPPED])
            drain_if_no_worker(row.job)
        return outcome

    def start(self, *, options: dict[str, Any], dry_run: bool, as_previewed: bool = False) -> None:
        """Queue a preview or the import, and wait a few seconds for it. A second click finds it going, or done.

        With `as_previewed`, the import is stored only if it does what the latest preview said.
        """
        with transaction.atomic():
            row = self._rows.select_for_update().first()
            before = self.outcome() or Outcome({})
            if not row or before.working or before.imported:
                return
            if row.job and row.job.state == Job.State.PAUSED:
                control.cancel(job=row.job, by=self.member)
            working, label = ("preview", "Preview an upload") if dry_run else ("import", "Import an upload")
            job = Job.objects.create(
                study=self.member.study, kind=ProcessUpload.kind, label=label, created_by=self.member
            )
            control.add_tasks(job=job, kind=job.kind, work=[(0, job.pk)])
            asked = Outcome(options, working, files=before.files)
            if as_previewed and not dry_run:
                asked.counts, asked.notes = before.counts, before.notes
            self._rows.update(job=job, outcome=pack(asdict(asked)), used_at=timezone.now())
        if connection.in_atomic_block:  # No worker would see this transaction's rows.
            process(job)
            job.tasks.update(state=Task.State.DONE)
            Job.objects.filter(pk=job.pk).update(state=Job.State.FINISHED, finished_at=timezone.now())
            return
        wake_workers()
        ends_at = time.monotonic() + background.PATIENCE_SECONDS
        while (outcome := self.outcome()) and outcome.working and time.monotonic() < ends_at:
            sleep_uncounted(0.1)

    def discard(self) -> None:
        _discard(self._rows)


def _uploads_of(member: Member) -> QuerySet[StagedUpload]:
    return StagedUpload.objects.filter(member=member).order_by("-used_at")


def _discard(uploads: QuerySet[StagedUpload]) -> None:
    for upload in uploads:
        with transaction.atomic():
            discard_files(StagedUpload.objects.filter(pk=upload.pk))
            upload.delete()
            if upload.job and upload.job.state == Job.State.PAUSED:
                control.cancel(job=upload.job, by=None)


def discard_old_uploads() -> None:
    _discard(StagedUpload.objects.filter(used_at__lt=timezone.now() - timedelta(seconds=KEPT_FOR_SECONDS)))
