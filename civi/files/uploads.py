"""Uploaded files, held for their member alone between the preview and the import."""

import json
import secrets
import shutil
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from filelock import FileLock, Timeout

from civi.errors import Refused
from civi.files.background import in_the_background, sparing_others
from civi.files.contents import Contents
from civi.files.importing import import_contents
from civi.files.outcomes import Outcome
from civi.files.problems import listed
from civi.models import Member
from civi.tables import limits

MAX_UPLOAD_BYTES = limits.MAX_FILE_BYTES
KEPT_FOR_SECONDS = 24 * 3600
KEPT_PER_MEMBER = 5
STOPPED = (
    "The work stopped before it could report: the server failed or was restarted. The files are still here. "
    "Preview again to see what is left to import."
)

# Each may hold a gigabyte of rows in memory.
_turns = threading.Semaphore(2)


def _root() -> Path:
    return settings.DATA_DIR / "uploads"


@dataclass(frozen=True)
class Upload:
    member: Member
    token: str

    @property
    def _folder(self) -> Path:
        return _root() / f"{self.member.pk}-{self.token}"

    @classmethod
    def stage(cls, *, member: Member, files: Sequence[UploadedFile]) -> "Upload":
        if sum(file.size or 0 for file in files) > MAX_UPLOAD_BYTES:
            most = MAX_UPLOAD_BYTES // limits.MEGABYTE
            raise Refused(f"One upload may hold at most {most} MB. Zip the files, or send them in parts.")
        names = [file.name or "file" for file in files]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise Refused(f"Two files are named {twice}. Rename one, or zip their folders.")
        discard_old_uploads()
        for folder in _folders_of(member)[KEPT_PER_MEMBER - 1 :]:
            shutil.rmtree(folder, ignore_errors=True)
        upload = cls(member, secrets.token_hex(16))
        try:
            (upload._folder / "files").mkdir(parents=True)
            for name, file in zip(names, files, strict=True):
                with (upload._folder / "files" / name).open("xb") as stored:
                    stored.writelines(file.chunks())
        except OSError as error:
            upload.discard()
            raise Refused(f"The files could not be stored: {error.strerror}.") from error
        return upload

    @classmethod
    def unfinished(cls, member: Member) -> list[tuple["Upload", Outcome]]:
        """The latest first, for someone who left the page."""
        uploads = [cls(member, folder.name.partition("-")[2]) for folder in _folders_of(member)]
        return [(upload, outcome) for upload in uploads if (outcome := upload.outcome()) and not outcome.imported]

    @property
    def names(self) -> str:
        return listed(sorted(path.name for path in self._folder.glob("files/*")), 2)

    def outcome(self) -> Outcome | None:
        """None once it has been discarded, and for anyone else's token."""
        if (outcome := self._stored()) and outcome.working:
            with suppress(Timeout), FileLock(self._folder / "lock", timeout=0):
                # Nobody is at work. Either it has just ended, or it never will.
                if (outcome := self._stored()) and outcome.working:
                    return replace(outcome, working="", refusals=[STOPPED])
        return outcome

    def start(self, *, options: dict[str, Any], dry_run: bool) -> None:
        """The work goes on whatever becomes of the request. A second click on Import finds it going, or done."""
        lock = FileLock(self._folder / "lock", thread_local=False)
        try:
            lock.acquire(timeout=1)
        except Timeout:
            return None
        if (before := self._stored()) and before.imported:
            return lock.release()
        self._store(Outcome(options, "preview" if dry_run else "import", files=before.files if before else []))

        def work() -> None:
            try:
                with _turns:
                    self._work(options, dry_run)
            finally:
                lock.release()

        return in_the_background(work)

    def _work(self, options: dict[str, Any], dry_run: bool) -> None:
        choices, by = dict(options), self.member
        paths = sorted((self._folder / "files").glob("*"))
        contents = Contents(paths, by=by, leave_out=choices.pop("leave_out", ()))
        try:
            with sparing_others():
                batch = import_contents(contents=contents, study=by.study, by=by, dry_run=dry_run, **choices)
        except Refused as refusal:
            self._store(Outcome.of_refusal(refusal, contents, options))
            return
        self._store(Outcome.of_batch(batch, contents, options, imported=not dry_run))
        if not dry_run:
            shutil.rmtree(self._folder / "files", ignore_errors=True)

    def _stored(self) -> Outcome | None:
        try:
            return Outcome(**json.loads((self._folder / "outcome.json").read_bytes()))
        except OSError:
            return None

    def _store(self, outcome: Outcome) -> None:
        (written := self._folder / "outcome.new").write_text(json.dumps(asdict(outcome)))
        written.replace(self._folder / "outcome.json")

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def _folders_of(member: Member) -> list[Path]:
    return sorted(_root().glob(f"{member.pk}-*"), key=_age)


def _age(folder: Path) -> float:
    with suppress(OSError):  # Another thread may have just removed it.
        return time.time() - folder.stat().st_mtime
    return 0


def discard_old_uploads() -> None:
    for folder in _root().glob("*"):
        if _age(folder) > KEPT_FOR_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
