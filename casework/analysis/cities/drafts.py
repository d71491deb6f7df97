"""Building a bundle from uploads: a job reads the files, a curator decides, and another job builds."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from casework.analysis.cities.building import build_bundle, city_name, survey
from casework.analysis.cities.bundle import Bundle
from casework.analysis.cities.inputs import Choices, Inputs
from casework.analysis.cities.stored import store_bundle
from casework.models import CityDraft, CityDraftFile
from civi.audit import record
from civi.blobs import discard_blobs, store_blobs, write_blobs
from civi.errors import ItemFault, Refused
from civi.files.uploads import MAX_UPLOAD_BYTES
from civi.jobs import control
from civi.jobs.attempt import Attempt
from civi.jobs.handlers import Handler
from civi.models import Job, Member, Role, Study, Task
from civi.tables.limits import MEGABYTE
from civi.text import clean, clean_json

Uploads = Mapping[str, Sequence[UploadedFile]]
"""By the field of `Inputs` that they fill."""

UPLOADS_KEPT_FOR = timedelta(days=30)
"""After they were last read."""
_SEVERAL = ("requests", "weather")
_MOST_STARTS = 3
_REPORT_EVERY_SECONDS = 0.5


@transaction.atomic
def start_draft(*, study: Study, name: str, uploads: Uploads, by: Member | None) -> CityDraft:
    draft = study.city_drafts.create(name=city_name(name))
    change_files(draft=draft, uploads=uploads, removed=(), by=by)
    return draft


@transaction.atomic
def change_files(*, draft: CityDraft, uploads: Uploads, removed: Iterable[int], by: Member | None) -> None:
    """A new file of boundaries, census or tracts replaces the old one. The files are then read again."""
    if sum(file.size or 0 for files in uploads.values() for file in files) > MAX_UPLOAD_BYTES:
        most = MAX_UPLOAD_BYTES // MEGABYTE
        raise Refused(f"One upload may hold at most {most} MB. Compress the files with gzip, or add them in turns.")
    _require_idle(draft)
    replaced = [role for role, files in uploads.items() if files and role not in _SEVERAL]
    _delete(draft.files.filter(pk__in=list(removed)) | draft.files.filter(role__in=replaced))
    for role, files in uploads.items():
        for file, blob in zip(files, store_blobs(files), strict=True):
            draft.files.get_or_create(role=role, blob_id=blob, defaults={"name": clean(file.name or "file")})
    if not draft.files.filter(role="requests").exists():
        raise Refused("A bundle needs at least one file of 311 records.")
    # What was chosen about other files may not fit these.
    stale = {"boundary_key": ""} if "boundaries" in replaced else {}
    read_files(draft=draft, choices=stale, by=by)


@transaction.atomic
def save_choices(*, draft: CityDraft, choices: Mapping[str, Any]) -> None:
    """`choices` are fields of `Choices`. The others stay as they are."""
    _require_idle(draft)
    draft.choices |= choices
    draft.save(update_fields=["choices"])


def read_files(*, draft: CityDraft, choices: Mapping[str, Any], by: Member | None) -> None:
    _start(draft, choices, by, builds=False)


def build_draft(*, draft: CityDraft, choices: Mapping[str, Any], by: Member | None) -> None:
    if not any(choices["families"].values()):
        raise Refused("Give at least one type a family.")
    _start(draft, choices, by, builds=True)


@transaction.atomic
def discard_draft(*, draft: CityDraft, by: Member | None) -> None:
    Study.lock(draft.study_id)
    if draft.job:
        control.cancel(job=draft.job, by=by)
    _delete(draft.files.all())
    record(draft.study, by, "city.discarded", f"Discarded the uploads for {draft.name}")
    draft.delete()


def delete_old_uploads() -> None:
    """Delete forgotten uploads.

    They hold addresses, and so does the preview. The choices stay, for when the files are uploaded again.
    """
    old = CityDraft.objects.filter(files__isnull=False, job__created_at__lt=timezone.now() - UPLOADS_KEPT_FOR)
    old = old.exclude(job__state=Job.State.RUNNING)
    for pk, study_id in set(old.values_list("pk", "study")):
        with transaction.atomic():
            Study.lock(study_id)
            if draft := old.filter(pk=pk).first():
                _delete(draft.files.all())
                said = f"The uploads for {draft.name} were deleted, {UPLOADS_KEPT_FOR.days} days after they were read"
                draft.findings = {"refusal": f"{said}. Your choices are kept, so upload the files again to go on."}
                draft.save(update_fields=["findings"])
                record(draft.study, None, "city.expired", said)


def is_working(draft: CityDraft) -> bool:
    return bool(draft.job and draft.job.state == Job.State.RUNNING)


def _require_idle(draft: CityDraft) -> None:
    Study.lock(draft.study_id)
    if not CityDraft.objects.filter(pk=draft.pk, bundle=None).exclude(job__state=Job.State.RUNNING).exists():
        raise Refused("These files are being read, or their bundle is built. Load the page again.")


@transaction.atomic
def _start(draft: CityDraft, choices: Mapping[str, Any], by: Member | None, *, builds: bool) -> None:
    save_choices(draft=draft, choices=choices)
    if draft.job:
        control.cancel(job=draft.job, by=by)
    draft.job = control.start_job(
        study=draft.study,
        kind=CityHandler.kind,
        label=f"{'Build the bundle' if builds else 'Read the files'} of {draft.name}",
        work=[(0, draft.pk)],
        by=by,
        options={"draft": draft.pk, "builds": builds, "after": draft.job_id},
        concurrency=1,
    )
    draft.job.tasks.update(progress=None)  # A task that an earlier job left open has moved here.
    draft.findings = {key: value for key, value in draft.findings.items() if builds and key != "refusal"}
    draft.save(update_fields=["job", "findings"])


def _delete(files: QuerySet[CityDraftFile]) -> None:
    blobs = list(files.values_list("blob", flat=True))
    files.delete()
    discard_blobs(blobs)


_Outcome = Bundle | dict[str, Any]


class CityHandler(Handler[_Outcome]):
    """The job for an uploaded city.

    Its one task reads a draft's files, or builds its bundle. A fault in the files is a finding, not a failure.
    """

    kind = "city-bundle"
    role = Role.CURATOR

    def machine_limit(self) -> int:
        return 1  # It may take a gigabyte, and several cores.

    def prepare(self, tasks: list[Task]) -> list[Callable[[Attempt], _Outcome]]:
        draft = CityDraft.objects.filter(job=self.job, bundle=None).first()
        return [partial(self._work, draft, list(draft.files.order_by("pk")) if draft else []) for _ in tasks]

    def _work(self, draft: CityDraft | None, files: list[CityDraftFile], attempt: Attempt) -> _Outcome:
        reported_at = 0.0

        def report(step: str, share: float) -> None:
            nonlocal reported_at
            attempt.check()
            if time.monotonic() - reported_at > _REPORT_EVERY_SECONDS:
                reported_at = time.monotonic()
                attempt.progress |= {"step": step, "percent": round(100 * share)}
                attempt.commit(lambda: None)

        if not draft:
            return {}
        attempt.progress["starts"] = attempt.progress.get("starts", 0) + 1
        if attempt.progress["starts"] > _MOST_STARTS:
            raise ItemFault("The worker stopped each time that it read these files. It may have too little memory.")
        report("Fetching the files", 0)
        try:
            with TemporaryDirectory(prefix="civi-city-") as folder:
                inputs, choices = _write_inputs(files, Path(folder)), Choices(**draft.choices)
                if self.job.options["builds"]:
                    return build_bundle(draft.name, inputs, choices, report)
                return survey(inputs, choices, report)
        except Refused as refusal:
            return {"refusal": str(refusal)}
        except OSError as error:
            return {"refusal": f"The files could not be worked on: {error.strerror}."}

    def save(self, finished: list[tuple[Task, _Outcome]]) -> None:
        Study.lock(self.job.study_id)
        if not (draft := CityDraft.objects.filter(job=self.job, bundle=None).first()):
            return
        for _, outcome in finished:
            if isinstance(outcome, Bundle):
                draft.bundle, draft.findings = (
                    store_bundle(study=draft.study, bundle=outcome, by=self.job.created_by),
                    {},
                )
                _delete(draft.files.all())
            else:
                draft.findings |= clean_json(outcome)
        draft.save(update_fields=["bundle", "findings"])

    @classmethod
    def results_url(cls, job: Job) -> str:
        return job.study.url("cities:draft", job.options["draft"])


def _write_inputs(files: Sequence[CityDraftFile], folder: Path) -> Inputs:
    """On a connection of its own: large files would hold up every other job on the database thread."""
    paths = {file: folder / str(file.pk) / file.name for file in files}
    try:
        write_blobs({path: file.blob_id for file, path in paths.items()})
    finally:
        connection.close()
    parts: dict[str, Any] = {file.role: path for file, path in paths.items()}
    parts |= {role: [path for file, path in paths.items() if file.role == role] for role in _SEVERAL}
    return Inputs(**parts)
