"""The job that previews or imports an upload, on any worker."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import connection, transaction
from django.db.models import QuerySet

from civi.blobs import discard_blobs, write_blobs
from civi.database import long_transaction
from civi.errors import ItemFault, Refused
from civi.files.background import sparing_others
from civi.files.contents import Contents
from civi.files.importing import import_contents
from civi.files.outcomes import Outcome
from civi.jobs.attempt import Attempt, stop_if_asked
from civi.jobs.handlers import Handler
from civi.models import Job, Member, Role, Task
from civi.models.uploads import StagedFile, StagedUpload
from civi.packing import pack, unpack

_MOST_STARTS = 3


class ProcessUpload(Handler[None]):
    """The job that previews or imports an upload.

    Its work has a connection of its own: on the database thread, an import would hold up every other job.
    """

    kind = "upload"
    role = Role.LEAD
    listed = False

    def machine_limit(self) -> int:
        return 2  # Each may hold a gigabyte of rows in memory.

    def prepare(self, tasks: list[Task]) -> list[Callable[[Attempt], None]]:
        return [self._work for _ in tasks]

    def _work(self, attempt: Attempt) -> None:
        attempt.progress["starts"] = attempt.progress.get("starts", 0) + 1
        if attempt.progress["starts"] > _MOST_STARTS:
            raise ItemFault("The worker stopped each time that it read these files. It may have too little memory.")
        attempt.commit(lambda: None)
        try:
            process(self.job)
        finally:
            connection.close()

    def save(self, finished: list[tuple[Task, None]]) -> None:
        """Nothing is left to store: the outcome is stored in the import's own transaction."""


def process(job: Job) -> None:
    """Preview or import the job's upload. Done twice, as after a lost lease, it stores once."""
    upload = StagedUpload.objects.filter(job=job).first()
    if not upload or not (asked := outcome_of(upload)).working:
        return
    unchanged = StagedUpload.objects.filter(job=job, outcome=upload.outcome)
    with TemporaryDirectory(prefix="civi-upload-") as folder:
        files = {Path(folder, name): blob for name, blob in upload.files.values_list("name", "blob")}
        try:
            write_blobs(files)
        except OSError as error:
            _report(
                unchanged, replace(asked, working="", refusals=[f"The files could not be stored: {error.strerror}."])
            )
            return
        contents = Contents(sorted(files), by=upload.member, leave_out=asked.options.get("leave_out", ()))
        stop_if_asked()
        _import(job, contents, upload.member, asked, unchanged)


def _import(job: Job, contents: Contents, by: Member, asked: Outcome, unchanged: QuerySet[StagedUpload]) -> None:
    choices = {name: value for name, value in asked.options.items() if name != "leave_out"}
    dry_run = asked.working == "preview"
    try:
        with sparing_others(), long_transaction():
            if unchanged.select_for_update().exists():
                with transaction.atomic():
                    batch = import_contents(contents=contents, study=by.study, by=by, dry_run=dry_run, **choices)
                    done = Outcome.of_batch(batch, contents, asked.options, imported=not dry_run)
                    if asked.counts and (done.counts, sorted(done.notes)) != (asked.counts, sorted(asked.notes)):
                        done.imported, done.outdated, dry_run = False, True, True
                        transaction.set_rollback(True)
                _report(unchanged, done)
    except Refused as refusal:
        _report(unchanged, Outcome.of_refusal(refusal, contents, asked.options))
    else:
        if not dry_run:
            discard_files(StagedUpload.objects.filter(job=job))


def outcome_of(upload: StagedUpload) -> Outcome:
    return Outcome(**unpack(upload.outcome)) if upload.outcome else Outcome({})


def _report(upload: QuerySet[StagedUpload], outcome: Outcome) -> None:
    upload.update(outcome=pack(asdict(outcome)))


@transaction.atomic
def discard_files(uploads: QuerySet[StagedUpload]) -> None:
    files = StagedFile.objects.filter(upload__in=uploads)
    blobs = list(files.values_list("blob", flat=True))
    files.delete()
    discard_blobs(blobs)
